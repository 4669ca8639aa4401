/* Brings the ghosts' whole rows of a block to a rank. */
#pragma once

#include "dense/aligned.h"
#include "graph/graph.h"

/* Zeroed, it is ready. */
typedef struct {
  PetscSF       fromSent; /* its roots are the places in `sent` */
  CoterieLocal *sent;     /* the own nodes that each rank needs, rank after rank */
  PetscInt      sentCount;
  CoterieBlock  packed, received;
} CoterieRowHalo;

/* Collective. `width` is whole vectors. The ghosts' rows last until the next call. */
PetscErrorCode CoterieRowHaloUpdate(CoterieRowHalo *halo, CoterieGraph graph, int width, const float x[],
                                    const float *ghostRows[]);
PetscErrorCode CoterieRowHaloClear(CoterieRowHalo *halo);

/* Not collective. The type in which a row of whole vectors goes to ghosts. The caller frees it. */
PetscErrorCode CoterieRowTypeCreate(int width, MPI_Datatype *type);
