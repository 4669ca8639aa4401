/* The rows that nearly all large text files are made of: two plain integers, and perhaps more numbers. All threads
   parse them straight into the builder. Any other row is left to the format's own parser, which would read these alike.
 */
#pragma once

#include "core/parse.h"
#include "graph/builder.h"
#include "io/text/lines.h"

typedef struct {
  char               separator;                /* a space stands for a tab too */
  int                fewestFields, mostFields; /* in a row */
  int                weight;                   /* its field, or -1 */
  bool               needsWeight;
  CoterieNumberStyle numbers;
  int64_t            lowest, highest[2]; /* of the two integers */
  int64_t            shift;              /* is added to both */
} CoterieCleanLayout;

/* Not collective. Takes the lines that are ready, up to the first that is not clean, and counts them in lines->line.
   `scratch` starts empty and is the caller's to clear. */
PetscErrorCode CoterieTakeCleanRows(const CoterieCleanLayout *layout, CoterieLines *lines, CoterieBuffer *scratch,
                                    CoterieBuilder *builder);
