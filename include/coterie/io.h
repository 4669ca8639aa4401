#pragma once

#include <coterie/partition.h>

/* Collective. Reads a graph in any supported format, with the default options. */
PETSC_EXTERN PetscErrorCode CoterieGraphLoad(MPI_Comm comm, const char path[], CoterieGraph *graph);

/* Collective. Writes a result file, which appears whole or not at all. An existing file is refused. */
PETSC_EXTERN PetscErrorCode CoteriePartitionSave(CoterieGraph graph, CoteriePartition partition, const char path[]);
