#include "graph/like.h"

PetscErrorCode CoterieRowsLikeGraph(CoterieGraph graph, int64_t entries, CoterieGlobalRows *rows)
{
  const CoterieLocal n = graph->n;

  PetscFunctionBegin;
  *rows = (CoterieGlobalRows){
      .n = n, .directed = graph->directed, .bipartite = graph->bipartite, .isSigned = graph->isSigned};
  PetscCall(PetscCalloc1((size_t)n + 1, &rows->offset));
  PetscCall(PetscMalloc1(entries, &rows->column));
  PetscCall(PetscCalloc1(entries, &rows->weight));
  if (graph->hasLoops) PetscCall(PetscMalloc1(n, &rows->loop));
  if (graph->directed) PetscCall(PetscMalloc1(entries, &rows->outWeight));
  if (graph->bipartite) PetscCall(PetscMalloc1(n, &rows->side));
  if (graph->isSigned) PetscCall(PetscMalloc1(entries, &rows->negative));
  if (graph->isSigned) PetscCall(PetscMalloc1(n, &rows->negativeLoop));
  for (CoterieLocal i = 0; i < n; i++) {
    if (graph->hasLoops) rows->loop[i] = CoterieGraphLoop(graph, i);
    if (graph->bipartite) rows->side[i] = graph->side[i];
    if (graph->isSigned) rows->negativeLoop[i] = graph->negativeLoop[i];
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
