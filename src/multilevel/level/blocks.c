#include "multilevel/level/blocks.h"

#include "core/threads.h"

enum { CHUNK = 1 << 14 };

typedef struct {
  const int64_t *offset;
  int64_t        costBefore; /* own node 0 */
  int            shift;
} Cutter;

static inline bool IsLong(Cutter cutter, int64_t node)
{
  return cutter.offset[node + 1] - cutter.offset[node] > COTERIE_LONG_ROW;
}

static inline bool EndsBlock(Cutter cutter, int64_t node)
{
  const int64_t cost = cutter.costBefore + COTERIE_BLOCK_COST_OF_NODE * node;
  const int64_t before = cost + cutter.offset[node],
                after = cost + COTERIE_BLOCK_COST_OF_NODE + cutter.offset[node + 1];

  return before >> cutter.shift != after >> cutter.shift || IsLong(cutter, node);
}

/* Counts the blocks that begin in a chunk of nodes and, unless `start` is NULL, lists them. */
static int64_t ListStarts(Cutter cutter, CoterieLocal n, int64_t chunk, CoterieLocal start[])
{
  int64_t count = 0;

  for (int64_t i = chunk * CHUNK, end = CoterieChunkEnd(n, CHUNK, chunk); i < end; i++) {
    if (!IsLong(cutter, i) && !(i && EndsBlock(cutter, i - 1))) continue;
    if (start) start[count] = (CoterieLocal)i;
    count++;
  }
  return count;
}

PetscErrorCode CoterieBlocksCreate(const CoterieRows *rows, int64_t entriesBefore, double cost, CoterieBlocks *blocks)
{
  const PetscLayout layout = rows->layout;
  const Cutter      cutter = {rows->offset, entriesBefore + COTERIE_BLOCK_COST_OF_NODE * (int64_t)layout->rstart,
                              ilogb(PetscClipInterval(cost, 1, COTERIE_LARGEST_BLOCK_COST))};
  const int64_t     chunks = CoterieChunkCount(rows->n, CHUNK);
  int64_t          *before;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(chunks, &before));
  COTERIE_PARALLEL_FOR(rows->n)
  for (int64_t c = 0; c < chunks; c++) before[c] = ListStarts(cutter, rows->n, c, NULL);
  *blocks = (CoterieBlocks){.count = 1 + CoterieScan(chunks, before)};
  PetscCall(PetscMalloc1(blocks->count + 1, &blocks->start));
  COTERIE_PARALLEL_FOR(rows->n)
  for (int64_t c = 0; c < chunks; c++) ListStarts(cutter, rows->n, c, blocks->start + 1 + before[c]);
  blocks->start[0] = 0;
  blocks->start[blocks->count] = rows->n;
  PetscCall(PetscFree(before));

  const bool endsHere = rows->n && EndsBlock(cutter, rows->n - 1);
  PetscInt   lastStart = blocks->count > 1 ? CoterieBlockPosition(rows, blocks, blocks->count - 1) : 0;
  if (endsHere) lastStart = layout->rend;
  PetscCallMPI(MPI_Exscan(&lastStart, &blocks->firstPosition, 1, MPIU_INT, MPI_MAX, layout->comm));
  if (!CoterieLayoutRank(layout)) blocks->firstPosition = 0; /* MPI leaves it undefined */
  if (!rows->n) blocks->firstPosition = layout->rstart;
  blocks->lastGoesOn = rows->n && !endsHere && layout->rend < layout->N;
  PetscFunctionReturn(PETSC_SUCCESS);
}
