/* The edges of a graph that is being rewired: one for each pair of neighbours, spread over the ranks in any way. */
#pragma once

#include "core/buffer.h"

/* Edges trade their ends and their weights only within a kind. A kind is these flags, plus a multiple of
   COTERIE_EDGE_GROUP for the group of nodes that the edge lies in. */
enum {
  COTERIE_EDGE_ORIENTED = 1, /* an arc that is not returned, or an edge from the first side to the second */
  COTERIE_EDGE_NEGATIVE = 2,
  COTERIE_EDGE_FROZEN = 4, /* it keeps its ends */
  COTERIE_EDGE_GROUP = 8
};

/* The ends are positions. `key` is for sorting the edges of a kind. */
typedef struct {
  uint64_t kind, key, tail, head;
} CoterieLooseEdge;

/* Collective. Keeps the order, and leaves this rank with `count` of them. */
PetscErrorCode CoterieSpreadEdges(MPI_Comm comm, int64_t count, CoterieBuffer *edges);

/* Collective. Lets the edges trade ends until few are where they were. No pair of nodes gets a second edge, and no node
   a self-loop. */
PetscErrorCode CoterieSwitchEdges(MPI_Comm comm, uint64_t seed, CoterieBuffer *edges);
