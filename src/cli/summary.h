/* A command reports through one JSON object, which is printed as it is or as a table. None of these is collective. */
#pragma once

#include "core/base.h"

#include <jansson.h>

void CoterieSummarySetInteger(json_t *summary, const char key[], int64_t value);
void CoterieSummarySetReal(json_t *summary, const char key[], double value); /* null unless finite */
void CoterieSummarySetText(json_t *summary, const char key[], const char value[]);
void CoterieSummarySetChecksum(json_t *summary, const char key[], uint64_t value);

/* Adds a sentence to "notes". */
void CoterieSummaryNote(json_t *summary, const char format[], ...) PETSC_ATTRIBUTE_FORMAT(2, 3);

/* In the table a key that ends in "bytes" shows a size, an object goes on one line, and an array of objects is a
   table of its own. An empty summary prints nothing. */
void CoterieSummaryPrint(json_t *summary, bool asJson);

/* An array of objects whose values are numbers or plain words. */
void CoterieSummaryPrintCsv(json_t *rows);

/* Prints a line that may quote a user's file, with its control characters made visible. */
void CoteriePrintHarmless(FILE *stream, const char prefix[], const char text[]);
