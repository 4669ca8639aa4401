/* Products of an adjacency with vectors. The order of a row's sum depends on the row alone, so its bits are the same on
   any number of ranks and threads. */
#pragma once

#include "matrix/adjacency.h"

/* What products with one adjacency keep between calls. It starts zeroed. */
typedef struct {
  double *withGhosts;
} CoterieProductSpace;

/* Collective. y = A x. */
PetscErrorCode CoterieAdjacencyMultiply(const CoterieAdjacency *adjacency, CoterieProductSpace *space, const double x[],
                                        double y[]);
PetscErrorCode CoterieProductSpaceClear(CoterieProductSpace *space);

/* Collective. Y = A X, for `width` columns that start `xStride` and `yStride` values apart. */
PetscErrorCode CoterieAdjacencyMultiplyBlock(const CoterieAdjacency *adjacency, int64_t width, const double x[],
                                             int64_t xStride, double y[], int64_t yStride);
