/* A graph with other nodes. Both functions are collective, and replace the graph, which the caller alone holds. Ids,
   names and the origin carry over, and the rows are balanced anew. */
#pragma once

#include "graph/graph.h"

/* Keeps the flagged own nodes, and the flagged entries between them. Either list may be NULL, for all. The two entries
   of an edge have the same flag. */
PetscErrorCode CoterieGraphKeep(CoterieGraph *graph, const bool keepsNode[], const bool keepsEntry[]);

/* Adds those of the `count` ids from `first` on that are no nodes yet. The graph has one mode and integer ids. */
PetscErrorCode CoterieGraphAddNodes(CoterieGraph *graph, int64_t first, int64_t count);
