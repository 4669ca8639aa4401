#pragma once

#include "graph/graph.h"

/* Collective. A random graph on the same nodes, spread like them and without ids. Each node keeps its self-loop and its
   number of edges of each kind: out, in and mutual, or positive and negative. The weights are dealt out again, as
   generate/weights.h says. The graph depends on the seed, and not on the rank count.

   `within` has a label for each own node, and is NULL on all ranks or on none. An edge between two labels then stays
   where it is, and any other edge stays inside its label. */
PetscErrorCode CoterieGraphRewire(CoterieGraph graph, const PetscInt within[], uint64_t seed, CoterieGraph *random);
