/* The CPU's table of steps. */
#include "multilevel/level/level.h"

#include "core/threads.h"
#include "graph/components.h"
#include "matrix/batch.h"
#include "multilevel/host/mover.h"
#include "multilevel/host/sum.h"

static PetscErrorCode SumRows(const CoterieLevel *level, const PetscInt coarse[], PetscInt count,
                              const CoterieMembers *members, CoterieCoarseRows *rows)
{
  const CoterieLevelRows   fine = CoterieLevelRowsOf(level);
  const CoterieFineEntries entries = {fine.offset[fine.n], .coarse = coarse, .neighbor = fine.neighbor,
                                      .weightSize = fine.weightSize, .weight = fine.weight};

  return CoterieSumRows(&entries, count, members, rows);
}

/* An edge between two own nodes is listed once, and counts twice. */
COTERIE_INLINED int64_t SumBatch(int weightSize, const CoterieLevelRows *rows, const PetscInt label[],
                                 int64_t firstEntry, const CoterieEdgeBatch *batch)
{
  int64_t sum = 0;

  for (int b = 0; b < batch->count; b++) {
    const CoterieEdge edge = batch->edge[b];
    const int64_t     times = (int64_t)(label[edge.row] == label[edge.neighbor]) << (edge.neighbor < rows->n);

    sum += times * (weightSize ? CoterieWeightAt(rows->weight, weightSize, firstEntry + batch->entry[b]) : 1);
  }
  return sum;
}

static PetscErrorCode SumInside(const CoterieLevel *level, const PetscInt label[], int64_t *inside)
{
  const CoterieLevelRows rows = CoterieLevelRowsOf(level);
  const int64_t          entries = rows.offset[rows.n];
  int64_t                sum = 0;

  COTERIE_PARALLEL_FOR_UNEVEN(COTERIE_BATCH_GRAIN, entries, reduction(+ : sum))
  for (int64_t first = 0; first < entries; first += COTERIE_BATCH_ENTRIES) {
    CoterieEdgeBatch batch;

    CoterieRowsGetBatch(level->rows, first, rows.weightSize, &batch);
    sum += COTERIE_BY_WEIGHT_SIZE(rows.weightSize, SumBatch, &rows, label, first, &batch);
  }
  *inside = sum;
  return PETSC_SUCCESS;
}

static PetscErrorCode FindPieces(const CoterieLevel *level, const PetscInt label[], PetscInt piece[])
{
  const CoterieLevelRows rows = CoterieLevelRowsOf(level);
  const int64_t          weights = rows.weightSize ? rows.offset[rows.n] : 0;
  bool                  *skipped;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(weights, &skipped));
  COTERIE_PARALLEL_FOR(weights / 4, firstprivate(rows, skipped))
  for (int64_t e = 0; e < weights; e++) skipped[e] = CoterieWeightAt(rows.weight, rows.weightSize, e) <= 0;
  PetscCall(CoterieRowsComponents(level->rows, label, weights ? skipped : NULL, piece));
  PetscCall(PetscFree(skipped));
  PetscFunctionReturn(PETSC_SUCCESS);
}

const CoterieBackend CoterieHostBackend = {
    .moving = &CoterieHostMoving, .sumRows = SumRows, .sumInside = SumInside, .findPieces = FindPieces};
