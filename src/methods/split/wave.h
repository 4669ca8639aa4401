/* Moving a wave of pieces to the ranks that split them. */
#pragma once

#include "methods/split/seats.h"

/* Who goes where, for all the waves of a round. */
typedef struct {
  CoterieGraph         graph;
  const int64_t       *degree;
  const CoterieCensus *pieces;
  CoterieSeat         *seats;
  PetscInt            *slot;  /* of each own node and ghost, or -1 */
  PetscMPIInt         *taker; /* of each own node that has a slot */
} CoterieRoutes;

/* What a rank receives: whole pieces one after another, or its part of one piece. Only edges inside a piece come
   along, and their ends are numbered from the piece's first node on this rank. */
typedef struct {
  MPI_Comm      team;
  CoterieLocal  n, ghostCount;
  PetscInt      firstSlot;
  PetscInt     *position; /* in the graph */
  bool         *opens;    /* whether a node is the first of its piece */
  int64_t      *degree, *offset;
  CoterieLocal *neighbor;
  double       *weight;
  PetscLayout   layout;
  PetscInt     *ghost;
  PetscSF       halo; /* NULL in a team of one */
} CoterieWave;

/* All are collective on the graph. */
PetscErrorCode CoterieRoutesOpen(CoterieRoutes *routes); /* fills in `slot` and `taker` from the rest */
PetscErrorCode CoterieRoutesClose(CoterieRoutes *routes);
PetscErrorCode CoterieWaveOpen(const CoterieRoutes *routes, int number, CoterieWave *wave);
PetscErrorCode CoterieWaveClose(CoterieWave *wave);
