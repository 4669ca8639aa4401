#include "methods/propagate/labels.h"

#include "graph/components.h"
#include "partition/partition.h"

PetscErrorCode CoterieVotesOpen(int32_t labelCount, CoterieVotes *votes)
{
  PetscFunctionBegin;
  votes->metCount = 0;
  PetscCall(PetscCalloc2(labelCount, &votes->weight, labelCount + 1, &votes->met));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieVotesClose(CoterieVotes *votes)
{
  PetscFunctionBegin;
  PetscCall(PetscFree2(votes->weight, votes->met));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieLabelsVolumes(const CoterieLabels *labels, int64_t *volume[])
{
  const CoterieGraph graph = labels->graph;

  PetscFunctionBegin;
  PetscCall(PetscCalloc1(labels->count, volume));
  for (CoterieLocal i = 0; i < graph->n; i++) {
    if (labels->of[i] >= 0) (*volume)[labels->of[i]] += CoterieNodeVolume(graph, i);
  }
  PetscCall(CoterieAllreduce(graph->comm, *volume, labels->count, MPI_INT64_T, MPI_SUM));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieLabelsFindUsed(const CoterieLabels *labels, bool *used[])
{
  PetscFunctionBegin;
  PetscCall(PetscCalloc1(labels->count, used));
  for (CoterieLocal i = 0; i < labels->graph->n; i++) {
    if (labels->of[i] >= 0) (*used)[labels->of[i]] = true;
  }
  PetscCall(CoterieAllreduce(labels->graph->comm, *used, labels->count, MPI_C_BOOL, MPI_LOR));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieLabelsSplit(CoterieLabels *labels, int64_t most, bool *split)
{
  const CoterieGraph graph = labels->graph;
  PetscInt          *group, *part, count;

  PetscFunctionBegin;
  PetscCall(PetscMalloc2(graph->n + 1, &group, graph->n, &part));
  for (CoterieLocal i = 0; i < graph->n; i++) group[i] = labels->of[i] + 1;
  PetscCall(CoterieGraphComponents(graph, group, true, part));
  PetscCall(CoterieLabelsRenumber(graph, part, &count));
  *split = count > labels->count && count <= most;
  if (*split) {
    labels->count = (int32_t)count;
    for (CoterieLocal i = 0; i < graph->n; i++) labels->of[i] = (int32_t)part[i];
  }
  PetscCall(PetscFree2(group, part));
  PetscFunctionReturn(PETSC_SUCCESS);
}
