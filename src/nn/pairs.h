/* Minibatches of edges and non-edges, each drawn uniformly and with replacement, and the same on any rank count.
   A pair lives with the owner of its first node. Self-loops are neither. All of this runs on the host. */
#pragma once

#include "nn/hop.h"

typedef struct {
  CoterieGraph     graph;
  CoterieProcessor host;
  int64_t          size;                      /* draws of each kind */
  int64_t          entriesBefore, allEntries; /* of the adjacency matrix */
  double           allGaps;                   /* ordered pairs that are not edges */

  /* This rank's pairs, the edges first. */
  CoterieLocal  count, edgeCount;
  int64_t      *entry; /* where each edge lies in the graph's rows */
  float        *dot;   /* see below */
  CoterieHop    ends;  /* two rows for each pair */
  CoterieDense  rows;
  CoterieBuffer entries, dots, positions;
} CoteriePairs;

/* All are collective. */
PetscErrorCode CoteriePairsOpen(CoterieGraph graph, int64_t size, CoteriePairs *pairs);
PetscErrorCode CoteriePairsClose(CoteriePairs *pairs);
PetscErrorCode CoteriePairsDraw(CoteriePairs *pairs, uint64_t seed, uint64_t step);

/* Fills `dot` with the product of each pair's two rows of x, which is as for CoterieHopForward() on `ends`. */
PetscErrorCode CoteriePairsForward(CoteriePairs *pairs, int width, const float x[], bool allNodes);

/* Once the caller has replaced each dot by the loss's slope in it, gives the gradient for ends.sources, which stays the
   pairs' own. */
PetscErrorCode CoteriePairsBackward(CoteriePairs *pairs, int width, float *gradient[]);
