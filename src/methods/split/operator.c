#include "methods/split/operator.h"

#include "core/random.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

PetscErrorCode CoterieOperatorDeflate(const CoterieBlock *block, CoterieOperator *op)
{
  const double size = (double)block->size;
  double       trace = 0;

  PetscFunctionBegin;
  for (CoterieLocal i = 0; i < block->n; i++) {
    trace += block->penalty * (double)block->degree[i] * (double)(block->volume - block->degree[i]) -
             (double)CoterieBlockInnerDegree(block, i);
  }
  PetscCall(CoterieAllreduce(block->comm, &trace, 1, MPI_DOUBLE, MPI_SUM));
  /* The largest of the other eigenvalues is at least their mean. */
  const double below = fmin(0, trace / (size - 1)) - (double)block->volume / size;
  *op = (CoterieOperator){.block = block, .shift = -below / size};
  PetscFunctionReturn(PETSC_SUCCESS);
}

ALWAYS_INLINE double Entry(const void *x, bool isFloat, CoterieLocal node)
{
  return isFloat ? ((const float *)x)[node] : ((const double *)x)[node];
}

/* (A x - diag(A 1) x) at one node. */
ALWAYS_INLINE double RowSum(const CoterieBlock *block, const void *x, bool isFloat, CoterieLocal node)
{
  const CoterieLocal *neighbor = block->neighbor;
  const int64_t       start = block->offset[node], end = block->offset[node + 1];
  const double        own = Entry(x, isFloat, node);
  double              sum = 0;

  if (block->weight) {
    const double scale = block->graph->weightScale;

    for (int64_t e = start; e < end; e++) sum += block->weight[e] * scale * (Entry(x, isFloat, neighbor[e]) - own);
    return sum * block->graph->integerScale;
  }
  for (int64_t e = start; e < end; e++) sum += Entry(x, isFloat, neighbor[e]);
  return (sum - (double)(end - start) * own) * (double)block->unit;
}

ALWAYS_INLINE PetscErrorCode Apply(const CoterieOperator *op, const void *x, bool isFloat, double *restrict y)
{
  const CoterieBlock *block = op->block;
  double              weighted = 0, plain = 0;

  PetscFunctionBegin;
  for (CoterieLocal i = 0; i < block->n; i++) {
    weighted += (double)block->degree[i] * Entry(x, isFloat, i);
    plain += Entry(x, isFloat, i);
  }
  double sums[2] = {weighted, plain};
  PetscCall(CoterieAllreduce(block->comm, sums, 2, MPI_DOUBLE, MPI_SUM));
  const double own = block->penalty * (double)block->volume, all = block->penalty * sums[0];
  const double shift = op->shift * sums[1];
  for (CoterieLocal i = 0; i < block->n; i++) {
    y[i] = RowSum(block, x, isFloat, i) + ((double)block->degree[i] * (own * Entry(x, isFloat, i) - all) - shift);
  }
  PetscCall(PetscLogFlops((double)(block->offset[block->n] - block->offset[0]) + 10.0 * block->n));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieOperatorApply(const CoterieOperator *op, const double x[], double y[])
{
  return Apply(op, x, false, y);
}

PetscErrorCode CoterieOperatorApplyFloat(const CoterieOperator *op, const float x[], double y[])
{
  return Apply(op, x, true, y);
}

double CoterieRandomStart(const CoterieBlock *block, CoterieLocal node, int64_t attempt)
{
  return 2 * CoterieRandomUniform(block->seed, (uint64_t)block->first + node, (uint64_t)attempt) - 1;
}
