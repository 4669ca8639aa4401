/* Breadth-first search from many nodes at once, along edges that have weight. */
#pragma once

#include "graph/graph.h"

/* Collective. The sources are the own nodes whose label is not -1. Every node within `limit` hops takes the label of
   its nearest source, the lowest on a tie. `hops`, unless NULL, gets each own node's distance, or -1. */
PetscErrorCode CoterieFlood(CoterieGraph graph, int64_t limit, int32_t label[], int64_t hops[]);
