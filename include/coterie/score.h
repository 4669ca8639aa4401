#pragma once

#include <coterie/partition.h>

typedef struct {
  PetscReal modularity;   /* NaN for a graph without weight */
  PetscReal coverage;     /* the share of the weight that lies inside communities */
  PetscReal conductance;  /* the mean over communities, weighted by size */
  PetscInt  disconnected; /* communities that are not connected */
} CoterieScores;

/* Collective. A node without a community counts as alone. */
PETSC_EXTERN PetscErrorCode CoteriePartitionScore(CoterieGraph graph, CoteriePartition partition, PetscReal resolution,
                                                  CoterieScores *scores);
