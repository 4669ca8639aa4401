#include "methods/split/block.h"

#include "core/monitor.h"
#include "methods/split/select.h"

enum { QUIET_BELOW_NODES = 4096 };

PetscErrorCode CoterieBlockUpdateGhosts(const CoterieBlock *block, MPI_Datatype item, void *values)
{
  int itemSize;

  PetscFunctionBegin;
  if (!block->halo) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCallMPI(MPI_Type_size(item, &itemSize));
  void *ghosts = block->ghostCount ? (char *)values + (size_t)block->n * itemSize : NULL;
  PetscCall(PetscSFBcastBegin(block->halo, item, values, ghosts, MPI_REPLACE));
  PetscCall(PetscSFBcastEnd(block->halo, item, values, ghosts, MPI_REPLACE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieBlockMeasure(const CoterieBlock *block, int8_t sign[], int64_t field[], CoterieCut *cut)
{
  const int64_t      *offset = block->offset;
  const CoterieLocal *neighbor = block->neighbor;

  PetscFunctionBegin;
  PetscCall(CoterieBlockUpdateGhosts(block, MPI_SIGNED_CHAR, sign));
  *cut = (CoterieCut){0};
  for (CoterieLocal i = 0; i < block->n; i++) {
    int64_t sum = 0;

    for (int64_t e = offset[i]; e < offset[i + 1]; e++) sum += CoterieBlockWeight(block, e) * sign[neighbor[e]];
    if (field) field[i] = sum;
    cut->weight += (CoterieBlockInnerDegree(block, i) - sign[i] * sum) / 2;
    cut->volume[sign[i] > 0] += block->degree[i];
    cut->nodes[sign[i] > 0]++;
  }
  PetscCall(CoterieAllreduce(block->comm, cut, sizeof(*cut) / sizeof(int64_t), MPI_INT64_T, MPI_SUM));
  cut->weight /= 2;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieBlockPeel(const CoterieBlock *block, int64_t count, int8_t sign[])
{
  double *gain;
  bool   *chosen;

  PetscFunctionBegin;
  PetscCall(PetscMalloc2(block->n, &gain, block->n, &chosen));
  for (CoterieLocal i = 0; i < block->n; i++) {
    const CoterieCut alone = {.weight = CoterieBlockInnerDegree(block, i),
                              .volume = {block->degree[i], block->volume - block->degree[i]}};

    gain[i] = CoterieCutGain(&alone, block->penalty);
  }
  PetscCall(CoterieSelectHighest(block->comm, block->n, gain, count, chosen));
  for (CoterieLocal i = 0; i < block->n; i++) sign[i] = chosen[i] ? -1 : 1;
  PetscCall(PetscFree2(gain, chosen));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieBlockStep(const CoterieBlock *block, int64_t step, int64_t limit, CoterieEnding *ending)
{
  bool stop;

  PetscFunctionBegin;
  if (block->size >= QUIET_BELOW_NODES)
    CoterieProgress("split", -1, "step %" PRId64 " on a group of %" PetscInt_FMT " nodes", step, block->size);
  PetscCall(CoterieStopRequested(block->comm, &stop));
  if (stop) *ending = COTERIE_INTERRUPTED;
  else if (step >= limit) *ending = COTERIE_STEP_LIMIT;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieBlockTrace(const CoterieBlock *block, double value)
{
  return block->trace ? CoterieBufferPush(block->trace, &value) : PETSC_SUCCESS;
}
