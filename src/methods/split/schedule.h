/* Deciding which ranks split which piece.

   A large piece gets a team of ranks to itself, and the teams of a batch work side by side. Each batch holds about a
   quarter of the large pieces' edges, or a single piece. The last batch has all the small pieces, each whole on one
   rank. */
#pragma once

#include "methods/split/sets.h"

enum { COTERIE_BATCHES = 9 };

typedef struct {
  int         batch;       /* -1 for a piece that is left alone */
  PetscMPIInt rank, ranks; /* the team */
  PetscInt    slot;        /* the piece's nodes are numbered from here; a batch's numbers have no gaps */
} CoterieAssignment;

/* The time that a step takes on some nodes, in entries. */
static inline int64_t CoterieAmountCost(CoterieAmount amount)
{
  return amount.entries + 8 * amount.nodes;
}

/* Collective. Assigns ranks to the `wanted` pieces, and gives the number of nodes in each batch. */
PetscErrorCode CoterieSchedulePieces(CoterieGraph graph, const CoterieSets *pieces, const bool wanted[],
                                     CoterieAssignment assignments[], int64_t batchNodes[COTERIE_BATCHES]);

/* Not collective. The rank for a node of a piece, given the cost of the piece's earlier nodes. */
static inline PetscMPIInt CoterieAssignmentRank(const CoterieAssignment *assignment, const CoterieSet *piece,
                                                int64_t costBefore)
{
  if (assignment->ranks == 1) return assignment->rank;
  return assignment->rank + (PetscMPIInt)(costBefore / (CoterieAmountCost(piece->all) / assignment->ranks + 1));
}
