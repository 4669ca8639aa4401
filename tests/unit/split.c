/* spectral from a program that starts PETSc and not SLEPc, and the selection of the highest values. */
#include "core/random.h"
#include "graph/builder.h"
#include "methods/split/select.h"

#include <coterie/detect.h>

enum { CLIQUE = 12, VALUES = 60 };

static PetscErrorCode CheckSpectral(MPI_Comm comm, PetscMPIInt rank)
{
  CoterieBuilder   builder;
  CoterieGraph     graph;
  CoterieDetector  detector;
  CoteriePartition partition;
  const PetscInt  *labels;
  PetscInt         count;

  PetscFunctionBegin;
  PetscCall(CoterieBuilderOpen(comm, "two cliques", &builder));
  for (int u = 0; !rank && u < 2 * CLIQUE; u++) {
    for (int v = u / CLIQUE * CLIQUE; v < u; v++) PetscCall(CoterieBuilderAddEdge(&builder, u, v));
  }
  if (!rank) PetscCall(CoterieBuilderAddEdge(&builder, 0, CLIQUE));
  PetscCall(CoterieBuilderFinish(&builder, &graph));
  PetscCall(CoterieDetectorCreate(comm, &detector));
  PetscCall(CoterieDetectorSetType(detector, "spectral"));
  PetscCall(CoterieDetectorApply(detector, graph, &partition));
  PetscCall(CoteriePartitionGetLabels(partition, &labels, &count));
  for (CoterieLocal i = 0; i < graph->n; i++) {
    PetscCheck(count == 2 && labels[i] == CoterieGraphPosition(graph, i) / CLIQUE, PETSC_COMM_SELF, PETSC_ERR_PLIB,
               "the communities are not the cliques");
  }
  PetscCall(CoteriePartitionDestroy(&partition));

  /* Only the program loads a file that an option names. */
  PetscCall(CoterieDetectorSetType(detector, "clusternet"));
  PetscCall(CoterieDetectorSetOption(detector, "evaluate-on", "whole.tsv"));
  PetscCall(PetscPushErrorHandler(PetscReturnErrorHandler, NULL));
  const PetscErrorCode status = CoterieDetectorApply(detector, graph, &partition);
  PetscCall(PetscPopErrorHandler());
  PetscCheck(status == COTERIE_ERR_INPUT, PETSC_COMM_SELF, PETSC_ERR_PLIB, "evaluate-on was not refused");
  PetscCall(CoterieDetectorDestroy(&detector));
  PetscCall(CoterieGraphDestroy(&graph));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckSelection(MPI_Comm comm, PetscMPIInt rank, PetscMPIInt size)
{
  const double  kinds[] = {-INFINITY, -1e300, -2, -1e-300, 0, 1e-300, 1, 1 + 0x1p-52, 1e300};
  const int64_t start = CoterieEvenStart(VALUES, rank, size), end = CoterieEvenStart(VALUES, rank + 1, size);
  double        values[VALUES];
  bool          chosen[VALUES];

  PetscFunctionBegin;
  for (int i = 0; i < VALUES; i++) values[i] = kinds[CoterieRandomBelow(1, i, 0, PETSC_STATIC_ARRAY_LENGTH(kinds))];
  for (int wanted = 0; wanted <= VALUES; wanted += 5) {
    PetscCall(CoterieSelectHighest(comm, end - start, values + start, wanted, chosen));
    for (int64_t i = start; i < end; i++) {
      int ahead = 0;

      for (int j = 0; j < VALUES; j++) ahead += values[j] > values[i] || (values[j] == values[i] && j < i);
      PetscCheck(chosen[i - start] == (ahead < wanted), PETSC_COMM_SELF, PETSC_ERR_PLIB, "wrong choice of %d", wanted);
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscMPIInt rank, size;

  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCallMPI(MPI_Comm_rank(PETSC_COMM_WORLD, &rank));
  PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &size));
  PetscCall(CheckSpectral(PETSC_COMM_WORLD, rank));
  PetscCall(CheckSelection(PETSC_COMM_WORLD, rank, size));
  PetscCall(PetscFinalize());
  return 0;
}
