#pragma once

#include "core/totals.h"
#include "multilevel/level/level.h"

/* Collective. Adds the own nodes' sizes to their communities' totals, and reduces those. The labels lie `stride` bytes
   apart. An objective with a boundary needs the ghosts' labels too, and `allBoundaries` is their sum. */
PetscErrorCode CoterieAddUpSizes(const CoterieLevel *level, const CoterieObjective *objective, const void *labels,
                                 size_t stride, CoterieTotals *totals, int64_t *allBoundaries);
