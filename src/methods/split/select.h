#pragma once

#include "core/base.h"

/* Collective. Marks the `wanted` highest of all ranks' values, which are at least that many and not NaN. Ties go to
   the lower rank and then the lower index. */
PetscErrorCode CoterieSelectHighest(MPI_Comm comm, int64_t count, const double values[], int64_t wanted, bool chosen[]);
