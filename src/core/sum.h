/* Sums of real numbers that do not depend on the order of the terms, and so not on the rank count. */
#pragma once

#include "core/base.h"

/* Collective. Terms are finite; each is cut off 2^-80 below the largest, and the rest is added exactly. */
PetscErrorCode CoterieExactSum(MPI_Comm comm, int64_t count, const double terms[], double *sum);
