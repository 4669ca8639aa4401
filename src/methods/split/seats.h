/* Deciding which ranks split which piece.

   A large piece gets a team of ranks to itself, and the teams of a wave work side by side. Each wave holds about a
   quarter of the large pieces' edges, or a single piece. The last wave has all the small pieces, each whole on one
   rank. */
#pragma once

#include "methods/split/census.h"

enum { COTERIE_WAVES = 9 };

typedef struct {
  int         wave;        /* -1 for a piece that is left alone */
  PetscMPIInt rank, ranks; /* the team */
  PetscInt    slot;        /* the piece's nodes are numbered from here; a wave's numbers have no gaps */
} CoterieSeat;

/* The time that a step takes on some nodes, in entries. */
static inline int64_t CoterieAmountCost(CoterieAmount amount)
{
  return amount.entries + 8 * amount.nodes;
}

/* Collective. Seats the `wanted` pieces, and gives the number of nodes in each wave. */
PetscErrorCode CoterieSeatPieces(CoterieGraph graph, const CoterieCensus *pieces, const bool wanted[],
                                 CoterieSeat seats[], int64_t waveNodes[COTERIE_WAVES]);

/* Not collective. The rank for a node of a piece, given the cost of the piece's earlier nodes. */
static inline PetscMPIInt CoterieSeatRank(const CoterieSeat *seat, const CoterieSet *piece, int64_t costBefore)
{
  return seat->rank + (PetscMPIInt)(costBefore / (CoterieAmountCost(piece->all) / seat->ranks + 1));
}
