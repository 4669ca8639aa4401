/* Even and odd ranks each build a matrix of their own, a ring of cliques, and find its communities. */
#include <coterie/coterie.h>

static PetscErrorCode FindCommunities(Mat adjacency)
{
  MPI_Comm         comm = PetscObjectComm((PetscObject)adjacency);
  CoterieGraph     graph;
  CoterieDetector  detector;
  CoteriePartition partition;
  CoterieScores    scores;
  const PetscInt  *labels; /* one for each of this rank's rows */
  PetscInt         count;

  PetscFunctionBeginUser;
  PetscCall(CoterieGraphCreateFromMat(adjacency, &graph));
  PetscCall(CoterieDetectorCreate(comm, &detector));
  PetscCall(CoterieDetectorSetFromOptions(detector));
  PetscCall(CoterieDetectorApply(detector, graph, &partition));
  PetscCall(CoteriePartitionGetLabels(partition, &labels, &count));
  PetscCall(CoteriePartitionScore(graph, partition, 1, &scores));
  PetscCall(PetscPrintf(comm, "%" PetscInt_FMT " communities, Q = %.4f\n", count, scores.modularity));
  PetscCall(CoteriePartitionDestroy(&partition));
  PetscCall(CoterieDetectorDestroy(&detector));
  PetscCall(CoterieGraphDestroy(&graph));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateRingOfCliques(MPI_Comm comm, PetscInt cliques, Mat *adjacency)
{
  const PetscInt size = 5, nodes = cliques * size;
  PetscInt       first, last;

  PetscFunctionBeginUser;
  PetscCall(MatCreateAIJ(comm, PETSC_DECIDE, PETSC_DECIDE, nodes, nodes, size, NULL, size, NULL, adjacency));
  PetscCall(MatGetOwnershipRange(*adjacency, &first, &last));
  for (PetscInt row = first; row < last; row++) {
    const PetscInt start = row - row % size;

    for (PetscInt column = start; column < start + size; column++) {
      if (column != row) PetscCall(MatSetValue(*adjacency, row, column, 1, INSERT_VALUES));
    }
    if (row == start) PetscCall(MatSetValue(*adjacency, row, (row + nodes - 1) % nodes, 1, INSERT_VALUES));
    if (row == start + size - 1) PetscCall(MatSetValue(*adjacency, row, (row + 1) % nodes, 1, INSERT_VALUES));
  }
  PetscCall(MatAssemblyBegin(*adjacency, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(*adjacency, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  MPI_Comm    half;
  PetscMPIInt rank;
  Mat         adjacency;

  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCallMPI(MPI_Comm_rank(PETSC_COMM_WORLD, &rank));
  PetscCallMPI(MPI_Comm_split(PETSC_COMM_WORLD, rank % 2, rank, &half));
  PetscCall(CreateRingOfCliques(half, rank % 2 ? 6 : 4, &adjacency));
  PetscCall(FindCommunities(adjacency));
  PetscCall(MatDestroy(&adjacency));
  PetscCallMPI(MPI_Comm_free(&half));
  PetscCall(PetscFinalize());
  return 0;
}
