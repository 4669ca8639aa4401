/* A block's modularity operator, which is never formed:

     B x = A x - diag(A 1) x + penalty (volume diag(k) x - k (k.x))

   with A the block's edges and k the degrees. B 1 = 0, and signs s gain s.Bs / 4m in modularity. */
#pragma once

#include "methods/split/block.h"

typedef struct {
  const CoterieBlock *block;
  double              shift; /* subtracts shift (1.x) from each entry of the product */
} CoterieOperator;

/* Collective. B with the constant vector's eigenvalue moved below the largest of the others, which then leads even
   where it is not positive. */
PetscErrorCode CoterieOperatorDeflate(const CoterieBlock *block, CoterieOperator *op);

/* What a residual is measured against: the eigenvalue's size, unless that is too near zero to serve. */
static inline double CoterieResidualScale(const CoterieBlock *block, double eigenvalue)
{
  const double volume = (double)block->volume,
               typicalRow = volume / (double)block->size * fmax(1, block->penalty * volume);

  return fmax(fabs(eigenvalue), typicalRow / 16);
}

/* Collective. y = B x, summed in double precision. The ghosts' part of x is up to date. */
PetscErrorCode CoterieOperatorApply(const CoterieOperator *op, const double x[], double y[]);
PetscErrorCode CoterieOperatorApplyFloat(const CoterieOperator *op, const float x[], double y[]);

/* Not collective. An own node's entry in random start vector number `attempt`. */
double CoterieRandomStart(const CoterieBlock *block, CoterieLocal node, int64_t attempt);
