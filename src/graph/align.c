#include "graph/align.h"

#include "core/sort.h"
#include "core/threads.h"
#include "graph/match.h"

enum { IDS_AT_ONCE = 1 << 18 };

typedef struct {
  int64_t row, column;
  double  weight;
} Entry;

/* Whether the ids are the graph's own distinct integers, as in a result of the same graph. */
static PetscErrorCode HasSameNumbers(CoterieGraph graph, const CoterieIds *ids, PetscLayout layout, bool *same)
{
  int64_t *number;

  PetscFunctionBegin;
  *same = graph->ids.kind == COTERIE_IDS_SIGNED && ids->kind == COTERIE_IDS_SIGNED && !graph->bipartite &&
          layout->N == graph->layout->N;
  if (!*same) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscMalloc1(graph->n, &number));
  PetscCall(CoterieRedistribute(graph->comm, sizeof(*number), layout->n, ids->number, graph->n, number));
  bool differs = graph->n && memcmp(number, graph->ids.number, graph->n * sizeof(*number)) != 0;
  PetscCall(PetscFree(number));
  PetscCall(CoterieAny(graph->comm, &differs));
  *same = !differs;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieGraphMatchIds(CoterieGraph graph, const CoterieIds *ids, PetscLayout layout, PetscInt position[],
                                    int64_t *matched)
{
  CoterieText wanted = {0};
  int64_t     most = graph->n;
  char        digits[COTERIE_INTEGER_TEXT];
  bool        same = false;

  PetscFunctionBegin;
  PetscCall(HasSameNumbers(graph, ids, layout, &same));
  if (same) {
    COTERIE_PARALLEL_FOR(graph->n)
    for (CoterieLocal i = 0; i < graph->n; i++) position[i] = graph->layout->rstart + i;
    *matched = layout->N;
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(CoterieAllreduce(graph->comm, &most, 1, MPI_INT64_T, MPI_MAX));
  for (int64_t done = 0; done < most; done += IDS_AT_ONCE) {
    wanted.bytes.size = wanted.ends.size = 0;
    for (int64_t i = done; i < PetscMin(graph->n, done + IDS_AT_ONCE); i++)
      PetscCall(CoterieTextAppend(&wanted, CoterieIdsGet(&graph->ids, graph->layout, (CoterieLocal)i, digits)));
    PetscCall(CoterieIdsFind(ids, layout, &wanted, done < graph->n ? position + done : NULL));
  }
  PetscCall(CoterieTextClear(&wanted));
  *matched = 0;
  for (CoterieLocal i = 0; i < graph->n; i++) *matched += position[i] >= 0;
  PetscCall(CoterieAllreduce(graph->comm, matched, 1, MPI_INT64_T, MPI_SUM));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Sends every entry and self-loop to the rank that owns its row in `layout`. */
static PetscErrorCode MoveEntries(CoterieGraph graph, const PetscInt position[], PetscLayout layout,
                                  CoterieBuffer *entries)
{
  CoterieExchange exchange;
  CoterieLocal    i = 0;

  PetscFunctionBegin;
  PetscCall(CoterieExchangeOpen(graph->comm, &exchange));
  for (bool more = true; more;) {
    for (; i < graph->n && !CoterieExchangeIsFull(&exchange); i++) {
      const PetscMPIInt owner = CoterieLayoutOwner(layout, position[i]);
      const Entry       loop = {position[i], position[i], CoterieGraphLoop(graph, i)};

      if (loop.weight > 0) PetscCall(CoterieExchangePost(&exchange, owner, &loop));
      for (int64_t e = graph->rows->offset[i]; e < graph->rows->offset[i + 1]; e++) {
        const Entry entry = {position[i], position[graph->rows->neighbor[e]], CoterieGraphWeight(graph, e)};

        PetscCall(CoterieExchangePost(&exchange, owner, &entry));
      }
    }
    more = i < graph->n;
    PetscCall(CoterieExchangeDeliver(&exchange, &more));
    PetscCall(CoterieBufferAppend(entries, exchange.inbox.data, exchange.inbox.size));
  }
  PetscCall(CoterieExchangeClose(&exchange));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FillRows(PetscLayout layout, int64_t count, const Entry sorted[], CoterieGlobalRows *rows)
{
  int64_t kept = 0;

  PetscFunctionBegin;
  rows->n = (CoterieLocal)layout->n;
  PetscCall(PetscCalloc1(rows->n + 1, &rows->offset));
  PetscCall(PetscCalloc1(rows->n, &rows->loop));
  PetscCall(PetscMalloc1(count, &rows->column));
  PetscCall(PetscMalloc1(count, &rows->weight));
  for (int64_t e = 0; e < count; e++) {
    const int64_t row = sorted[e].row - layout->rstart;

    if (sorted[e].column == sorted[e].row) {
      rows->loop[row] = sorted[e].weight;
      continue;
    }
    rows->offset[row + 1]++;
    rows->column[kept] = (PetscInt)sorted[e].column;
    rows->weight[kept++] = sorted[e].weight;
  }
  for (CoterieLocal i = 0; i < rows->n; i++) rows->offset[i + 1] += rows->offset[i];
  if (!kept) PetscCall(PetscFree(rows->weight));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieGraphAlign(CoterieGraph graph, CoterieGraph frame, int64_t *strangers, CoterieGraph *aligned)
{
  const CoterieNodeKeys keys = CoterieGraphKeys(frame);
  CoterieBuffer         entries = {0};
  CoterieGlobalRows     rows = {0};
  PetscInt             *position;
  int64_t               matched;

  PetscFunctionBegin;
  *aligned = NULL;
  PetscCall(PetscMalloc1(graph->n + graph->rows->ghostCount, &position));
  PetscCall(CoterieGraphMatchNodes(graph, &keys, "the graph to evaluate on", position, &matched));
  *strangers = graph->layout->N - matched;
  if (!*strangers) {
    PetscCall(CoterieRowsUpdateGhosts(graph->rows, sizeof(PetscInt), position));
    PetscCall(MoveEntries(graph, position, frame->layout, &entries));
    PetscCall(CoterieSortLocal(entries.data, CoterieBufferCount(&entries, Entry), sizeof(Entry), 2));
    PetscCall(FillRows(frame->layout, CoterieBufferCount(&entries, Entry), entries.data, &rows));
    PetscCall(CoterieBufferClear(&entries));
    PetscCall(CoterieGraphCreateFromRows(graph->comm, &rows, aligned));
  }
  PetscCall(PetscFree(position));
  PetscFunctionReturn(PETSC_SUCCESS);
}
