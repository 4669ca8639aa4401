#include "multilevel/level/labels.h"

#include "core/threads.h"
#include "core/totals.h"

enum { NODES_AHEAD = 16, CHUNK = 1 << 14, FREE_LABELS = 256, NODES_PER_FREE_LABEL = 256 };

/* A rank's mark for a label. The marks of all ranks add up without running into each other. */
#define UNLINKED_MARK INT64_C(1)
#define LINKED_MARK   (INT64_C(1) << 31)

PetscErrorCode CoterieLabelAlone(const CoterieLevel *level, PetscInt *label[])
{
  const CoterieRows *rows = level->rows;
  const PetscInt     first = rows->layout->rstart;
  PetscInt          *alone;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(rows->n + rows->ghostCount + 1, &alone));
  COTERIE_PARALLEL_FOR(rows->n / 4)
  for (CoterieLocal i = 0; i < rows->n; i++) alone[i] = first + i;
  *label = alone;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieBoundLabels(const CoterieLevel *level, const PetscInt label[], PetscInt *bound)
{
  const PetscInt nodes = CoterieLevelNodes(level);
  PetscInt       highest = 0;

  PetscFunctionBegin;
  COTERIE_PARALLEL_FOR(level->rows->n / 4, reduction(max : highest))
  for (CoterieLocal i = 0; i < level->rows->n; i++) highest = PetscMax(highest, label[i]);
  PetscCall(CoterieAllreduce(CoterieLevelComm(level), &highest, 1, MPIU_INT, MPI_MAX));
  CoterieAssert(highest < PetscMax(nodes, 1));
  *bound = (PetscInt)PetscMin((int64_t)highest + FREE_LABELS + nodes / NODES_PER_FREE_LABEL, nodes);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Each label's owner learns whether it is in use and, if `tellsLinked`, whether a node of it has an entry or a pin. */
static PetscErrorCode MarkLabels(const CoterieLevel *level, const PetscInt label[], bool tellsLinked,
                                 CoterieTotals *totals)
{
  const int64_t *offset = level->rows->offset;
  const bool    *pinned = level->pinned;
  PetscInt       bound;

  PetscFunctionBegin;
  PetscCall(CoterieBoundLabels(level, label, &bound));
  PetscCall(CoterieTotalsOpen(CoterieLevelComm(level), bound, 1, totals));
  for (int64_t first = 0, end; first < level->rows->n; first = end) {
    PetscCall(CoterieTotalsReserveRun(totals, level->rows->n, first, &end));
    const CoterieTotalsTable table = totals->table;
    /* Rewriting a popular label's mark would pass its cache line from thread to thread, so that is avoided. */
    const bool shared = CoterieThreadsFor(end - first) > 1;

    COTERIE_PARALLEL_FOR(end - first, firstprivate(table))
    for (int64_t i = first; i < end; i++) {
      int64_t *const mark = CoterieTotalsOf(&table, label[i]);

      if (i + NODES_AHEAD < end) CoterieTotalsPrefetch(&table, label[i + NODES_AHEAD]);
      if (tellsLinked && offset[i] == offset[i + 1] && !(pinned && pinned[i]))
        (void)CoterieAtomicReplace(mark, 0, UNLINKED_MARK);
      else if (!shared || CoterieAtomicLoad(mark) != LINKED_MARK) CoterieAtomicStore(mark, LINKED_MARK);
    }
  }
  PetscCall(CoterieTotalsReduce(totals, 0, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Until the linked labels of all ranks are counted, an unlinked one has the complement of its number among those. */
static void NumberChunk(int64_t count, int64_t mark[], int64_t nextLinked, int64_t nextUnlinked)
{
  for (int64_t l = 0; l < count; l++) {
    const bool linked = mark[l] >= LINKED_MARK, unlinked = !linked & (mark[l] != 0);

    mark[l] = linked ? nextLinked : ~nextUnlinked;
    nextLinked += linked;
    nextUnlinked += unlinked;
  }
}

PetscErrorCode CoterieNumberLabels(const CoterieLevel *level, PetscInt label[], PetscInt *count, PetscInt *linked)
{
  enum { LINKED, UNLINKED, KINDS };
  CoterieTotals totals;
  int64_t      *inChunk[KINDS], own[KINDS], upToHere[KINDS];

  PetscFunctionBegin;
  PetscCall(MarkLabels(level, label, linked != NULL, &totals));
  const CoterieTotalsTable table = totals.table;
  const int64_t            chunks = CoterieChunkCount(table.ownCount, CHUNK);
  PetscCall(PetscMalloc2(chunks, &inChunk[LINKED], chunks, &inChunk[UNLINKED]));
  COTERIE_PARALLEL_FOR(table.ownCount)
  for (int64_t c = 0; c < chunks; c++) {
    int64_t used = 0, linkedHere = 0;

    for (int64_t l = c * CHUNK, end = CoterieChunkEnd(table.ownCount, CHUNK, c); l < end; l++) {
      used += table.value[l] != 0;
      linkedHere += table.value[l] >= LINKED_MARK;
    }
    inChunk[LINKED][c] = linkedHere;
    inChunk[UNLINKED][c] = used - linkedHere;
  }
  for (int kind = 0; kind < KINDS; kind++) own[kind] = CoterieScan(chunks, inChunk[kind]);
  PetscCallMPI(MPI_Scan(own, upToHere, KINDS, MPI_INT64_T, MPI_SUM, CoterieLevelComm(level)));
  COTERIE_PARALLEL_FOR(table.ownCount)
  for (int64_t c = 0; c < chunks; c++)
    NumberChunk(CoterieChunkEnd(table.ownCount, CHUNK, c) - c * CHUNK, table.value + c * CHUNK,
                upToHere[LINKED] - own[LINKED] + inChunk[LINKED][c],
                upToHere[UNLINKED] - own[UNLINKED] + inChunk[UNLINKED][c]);
  PetscCall(PetscFree2(inChunk[LINKED], inChunk[UNLINKED]));

  int64_t all[KINDS] = {own[LINKED], own[UNLINKED]};
  PetscCall(CoterieTotalsBcast(&totals, KINDS, all));
  COTERIE_PARALLEL_FOR(level->rows->n, firstprivate(table, all))
  for (CoterieLocal i = 0; i < level->rows->n; i++) {
    const int64_t number = *CoterieTotalsOf(&table, label[i]);

    label[i] = (PetscInt)(number < 0 ? all[LINKED] + ~number : number);
  }
  PetscCall(CoterieTotalsClose(&totals));
  *count = (PetscInt)(all[LINKED] + all[UNLINKED]);
  if (linked) *linked = (PetscInt)all[LINKED];
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieCountLabels(const CoterieLevel *level, const PetscInt label[], PetscInt *count)
{
  CoterieTotals totals;
  PetscInt      used = 0;

  PetscFunctionBegin;
  PetscCall(MarkLabels(level, label, false, &totals));
  COTERIE_PARALLEL_FOR(totals.table.ownCount, reduction(+ : used))
  for (int64_t l = 0; l < totals.table.ownCount; l++) used += totals.table.value[l] != 0;
  PetscCallMPI(MPI_Allreduce(&used, count, 1, MPIU_INT, MPI_SUM, CoterieLevelComm(level)));
  PetscCall(CoterieTotalsClose(&totals));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void CoterieSpreadLabels(const CoterieLevel *level, PetscInt count, PetscInt label[])
{
  const PetscInt stride = CoterieLabelStride(level, count);

  COTERIE_PARALLEL_FOR(level->rows->n / 4)
  for (CoterieLocal i = 0; i < level->rows->n; i++) {
    CoterieAssert(label[i] >= 0 && label[i] < count);
    label[i] *= stride;
  }
}
