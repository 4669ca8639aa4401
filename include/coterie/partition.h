#pragma once

#include <coterie/graph.h>

/* A community for each node of a graph, distributed like the graph. Communities are numbered from the largest down. */
typedef struct _n_CoteriePartition *CoteriePartition;

/* Collective. Copies and renumbers one label for each local node; a negative label means no community. */
PETSC_EXTERN PetscErrorCode CoteriePartitionCreateFromLabels(CoterieGraph graph, const PetscInt labels[],
                                                             CoteriePartition *partition);

/* Not collective. The labels of this rank's nodes, which the partition owns, and the number of communities. */
PETSC_EXTERN PetscErrorCode CoteriePartitionGetLabels(CoteriePartition partition, const PetscInt *labels[],
                                                      PetscInt *communities);

/* Not collective. Why the method stopped, such as "converged". */
PETSC_EXTERN PetscErrorCode CoteriePartitionGetStopReason(CoteriePartition partition, const char *reason[]);

/* Collective. */
PETSC_EXTERN PetscErrorCode CoteriePartitionDestroy(CoteriePartition *partition);
