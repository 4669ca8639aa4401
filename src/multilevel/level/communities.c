#include "multilevel/level/communities.h"

#include "core/counter.h"

enum { NODES_AHEAD = 16, ENTRIES_AHEAD = 48, CHUNK = 1 << 14 };

typedef struct {
  const char *first;
  size_t      stride;
} Labels;

static inline const PetscInt *LabelAt(Labels labels, int64_t node)
{
  return (const PetscInt *)(labels.first + node * labels.stride);
}

COTERIE_INLINED int64_t LinkInside(int weightSize, const CoterieLevelRows *rows, Labels labels, int64_t node)
{
  const int64_t  last = rows->offset[rows->n] - 1;
  const PetscInt own = *LabelAt(labels, node);
  int64_t        link = 0;

  for (int64_t e = rows->offset[node], end = rows->offset[node + 1]; e < end; e++) {
    __builtin_prefetch(LabelAt(labels, rows->neighbor[PetscMin(e + ENTRIES_AHEAD, last)]));
    link += CoterieWeightAt(rows->weight, weightSize, e) & -(int64_t)(*LabelAt(labels, rows->neighbor[e]) == own);
  }
  return link;
}

/* Returns the nodes' part of all boundaries. */
COTERIE_INLINED int64_t AddNodes(int count, bool hasBoundary, const CoterieLevel *level, Labels labels,
                                 CoterieTotalsTable table, int64_t first, int64_t end)
{
  const CoterieLevelRows rows = CoterieLevelRowsOf(level);
  const int64_t *const   size = level->size;
  CoterieCounter         counter;
  int64_t                boundaries = 0;

  CoterieCounterOpen(&counter, table.value);
  for (int64_t i = first; i < end; i++) {
    const int64_t place = CoterieTotalsSlot(&table, *LabelAt(labels, i)) * table.width;
    const int64_t inside = hasBoundary ? COTERIE_BY_WEIGHT_SIZE(rows.weightSize, LinkInside, &rows, labels, i) : 0;

    if (i + NODES_AHEAD < end) CoterieTotalsPrefetch(&table, *LabelAt(labels, i + NODES_AHEAD));
    for (int s = 0; s < count; s++)
      CoterieCounterAdd(&counter, place + s, size[i * count + s] - (s == COTERIE_BOUNDARY ? inside : 0));
    if (hasBoundary) boundaries += size[i * count + COTERIE_BOUNDARY] - inside;
  }
  CoterieCounterClose(&counter);
  return boundaries;
}

PetscErrorCode CoterieAddUpSizes(const CoterieLevel *level, const CoterieObjective *objective, const void *labels,
                                 size_t stride, CoterieTotals *totals, int64_t *allBoundaries)
{
  const Labels all = {labels, stride};
  int64_t      boundaries = 0;

  PetscFunctionBegin;
  CoterieAssert(totals->table.width >= level->sizeCount);
  for (int64_t first = 0, end; first < level->rows->n; first = end) {
    PetscCall(CoterieTotalsReserveRun(totals, level->rows->n, first, &end));
    COTERIE_PARALLEL_FOR_UNEVEN(1, end - first, reduction(+ : boundaries))
    for (int64_t i = first; i < end; i += CHUNK) {
      const int64_t last = PetscMin(i + CHUNK, end);

      if (level->sizeCount == 1) AddNodes(1, false, level, all, totals->table, i, last);
      else boundaries += AddNodes(level->sizeCount, CoterieHasBoundary(objective), level, all, totals->table, i, last);
    }
  }
  PetscCall(CoterieTotalsReduce(totals, 1, &boundaries));
  *allBoundaries = boundaries;
  PetscFunctionReturn(PETSC_SUCCESS);
}
