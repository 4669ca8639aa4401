/* The top of a table that is not text, shown as text so that the rules for text apply to it. Not collective. */
#pragma once

#include "io/text/sample.h"

/* `cells` holds the top rows, one after another. `names` is empty for a table without a header. The `hints` say how to
   read the lines, which the caller closes. */
PetscErrorCode CoterieLinesOfTable(int64_t width, const CoterieText *names, const CoterieText *cells,
                                   CoterieLines *lines, CoterieTableHints *hints);
