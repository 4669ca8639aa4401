#pragma once

#include <coterie/base.h>
#include <petscmat.h>

/* An undirected graph with non-negative weights. Each rank holds a run of consecutive nodes. */
typedef struct _n_CoterieGraph *CoterieGraph;

/* Collective. Copies a square, symmetric, assembled matrix. Each rank keeps the rows that it has in the matrix, so
   labels line up with them. A diagonal entry w is a self-loop of weight w. */
PETSC_EXTERN PetscErrorCode CoterieGraphCreateFromMat(Mat adjacency, CoterieGraph *graph);

/* Collective. The adjacency as a new MATAIJ (MATMPIAIJ on several ranks), with the graph's distribution. */
PETSC_EXTERN PetscErrorCode CoterieGraphCreateMat(CoterieGraph graph, Mat *adjacency);

/* Not collective. Any output may be NULL. */
PETSC_EXTERN PetscErrorCode CoterieGraphGetSize(CoterieGraph graph, PetscInt *localNodes, PetscInt *nodes,
                                                PetscInt64 *edges);

/* Collective. Depends on the node order, the edges and the weights, and not on the ids or the rank count. */
PETSC_EXTERN PetscErrorCode CoterieGraphGetChecksum(CoterieGraph graph, uint64_t *checksum);

/* Collective. */
PETSC_EXTERN PetscErrorCode CoterieGraphDestroy(CoterieGraph *graph);
