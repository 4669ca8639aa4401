#pragma once

#include "graph/graph.h"

/* Not collective. Rows for a graph of the same kind, with the same nodes, sides and self-loops. They have room for
   `entries` weighted entries, and their offsets and weights are zero. */
PetscErrorCode CoterieRowsLikeGraph(CoterieGraph graph, int64_t entries, CoterieGlobalRows *rows);
