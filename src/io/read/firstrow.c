#include "io/read/firstrow.h"

#include "io/read/field.h"

/* A shape is rare when fewer than one in this many nodes or edges have it. */
enum { RARE_LEAVES = 10, RARE_LONE_EDGES = 20 };

typedef struct {
  int64_t leaves, loneEnds; /* nodes with one neighbour, and those whose neighbour has no other */
  int64_t firstIsLeaf, firstIsLone, highIds;
} Census;

static PetscErrorCode TakeCensus(CoterieGraph graph, PetscInt first, Census *census)
{
  int8_t *isLeaf;

  PetscFunctionBegin;
  *census = (Census){0};
  PetscCall(PetscMalloc1(graph->n + graph->ghostCount, &isLeaf));
  for (CoterieLocal i = 0; i < graph->n; i++) isLeaf[i] = (int8_t)(graph->offset[i + 1] - graph->offset[i] == 1);
  PetscCall(CoterieGraphUpdateGhosts(graph, MPI_SIGNED_CHAR, isLeaf));
  for (CoterieLocal i = 0; i < graph->n; i++) {
    const bool isLone = isLeaf[i] && isLeaf[graph->neighbor[graph->offset[i]]];

    census->leaves += isLeaf[i];
    census->loneEnds += isLone;
    census->highIds += graph->ids.kind == COTERIE_IDS_UNSIGNED ||
                       (graph->ids.kind == COTERIE_IDS_SIGNED && graph->ids.number[i] / 2 > graph->layout->N);
    if (CoterieGraphPosition(graph, i) != first) continue;
    census->firstIsLeaf = isLeaf[i] != 0;
    census->firstIsLone = isLone;
  }
  PetscCall(PetscFree(isLeaf));
  PetscCall(CoterieAllreduce(graph->comm, census, sizeof(*census) / sizeof(int64_t), MPI_INT64_T, MPI_SUM));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A path or a tree may well start at a leaf called 0. A dense graph seldom does, nor one whose ids are far apart. */
static bool ZeroIsOutOfKeeping(CoterieGraph graph, const Census *census)
{
  const int64_t nodes = graph->layout->N;

  return census->firstIsLeaf &&
         (2 * census->highIds > nodes || (2 * graph->edges > 3 * nodes && RARE_LEAVES * census->leaves < nodes));
}

static bool WordsAreOutOfKeeping(CoterieGraph graph, const Census *census)
{
  return census->firstIsLone && census->loneEnds / 2 <= PetscMax(graph->edges / RARE_LONE_EDGES, 1);
}

PetscErrorCode CoterieFirstRowCheck(const CoterieFirstRow *row, CoterieGraph graph, const char source[])
{
  CoterieText wanted = {0};
  PetscInt    first;
  Census      census;

  PetscFunctionBegin;
  if (!row->line) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(CoterieTextAppend(&wanted, CoterieStringOf(row->end[0])));
  PetscCall(CoterieIdsFind(&graph->ids, graph->layout, &wanted, &first));
  PetscCall(CoterieTextClear(&wanted));
  PetscCall(TakeCensus(graph, first, &census));
  PetscCheck(!row->standsOut && !(row->numbered ? ZeroIsOutOfKeeping : WordsAreOutOfKeeping)(graph, &census),
             graph->comm, COTERIE_ERR_INPUT, "%s, line %" PRId64 ": " COTERIE_FIRST_ROW_DOUBT, source, row->line,
             COTERIE_STRING(CoterieStringOf(row->end[0])), COTERIE_STRING(CoterieStringOf(row->end[1])));
  PetscFunctionReturn(PETSC_SUCCESS);
}
