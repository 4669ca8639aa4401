/* A table that is not text, such as a Parquet file or a caller's data frame, has its columns chosen by showing its top
   rows to the rules for text. Nothing here is collective. */
#pragma once

#include "io/formats/edgelayout.h"

/* `cells` holds up to COTERIE_SAMPLE_ROWS top rows as text, one row after another. `names` is empty for a table without
   a header. A refusal is noted in `fault`, without the name of the table. */
PetscErrorCode CoterieEdgeTableFindLayout(const CoterieReading *reading, int64_t width, const CoterieText *names,
                                          const CoterieText *cells, CoterieEdgeLayout *layout, CoterieFault *fault);
