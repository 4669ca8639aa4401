#include "graph/graph.h"

PetscErrorCode CoterieGraphGetHalo(CoterieGraph graph, PetscSF *halo)
{
  PetscFunctionBegin;
  if (!graph->halo) {
    PetscCall(PetscSFCreate(graph->comm, &graph->halo));
    PetscCall(
        PetscSFSetGraphLayout(graph->halo, graph->layout, graph->ghostCount, NULL, PETSC_OWN_POINTER, graph->ghost));
    PetscCall(PetscSFSetFromOptions(graph->halo));
    PetscCall(PetscSFSetUp(graph->halo));
  }
  *halo = graph->halo;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieGraphUpdateGhosts(CoterieGraph graph, MPI_Datatype item, void *values)
{
  PetscSF     halo;
  PetscMPIInt itemSize;

  PetscFunctionBegin;
  if (graph->layout->size == 1) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(CoterieGraphGetHalo(graph, &halo));
  PetscCallMPI(MPI_Type_size(item, &itemSize));
  void *ghostValues = graph->ghostCount ? (char *)values + (size_t)graph->n * itemSize : NULL;
  PetscCall(PetscSFBcastBegin(halo, item, values, ghostValues, MPI_REPLACE));
  PetscCall(PetscSFBcastEnd(halo, item, values, ghostValues, MPI_REPLACE));
  PetscFunctionReturn(PETSC_SUCCESS);
}
