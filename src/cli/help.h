/* Help, from the tables of commands, methods and options. None of these is collective. */
#pragma once

#include "cli/command.h"

void CoterieHelpPrintVersion(void);
void CoterieHelpPrintCommands(void);

/* The options of the call's command and method. */
void CoterieHelpPrintCall(const CoterieCall *call);
