/* Spark, Arrow and DuckDB can partition a table by a column. They leave it out of the files, and name each folder like
   column=value. Nothing here is collective. */
#pragma once

#include "core/parse.h"

/* Takes the next such folder off the front of a file's path. */
bool CoterieHiveTake(CoterieString *path, CoterieString *key, CoterieString *value);

/* The value of a key in a file's path, as it is written there. Its bytes are NULL where there is none. */
CoterieString CoterieHiveValue(const char path[], CoterieString key);

/* Appends the value without its escapes. A missing one is empty. */
PetscErrorCode CoterieHiveDecode(CoterieString value, CoterieText *text);
