/* Matching the nodes of one graph to others by their ids. Both functions are collective. */
#pragma once

#include "graph/graph.h"

/* For each own node of the graph, the position of its id among `ids`, or -1. `matched` counts over all ranks. */
PetscErrorCode CoterieGraphMatchIds(CoterieGraph graph, const CoterieIds *ids, PetscLayout layout, PetscInt position[],
                                    int64_t *matched);

/* The edges of `graph` on the nodes of `frame`, spread like them and without ids. `strangers` counts the nodes that
   `frame` lacks; if there are any, no graph is made. */
PetscErrorCode CoterieGraphAlign(CoterieGraph graph, CoterieGraph frame, int64_t *strangers, CoterieGraph *aligned);
