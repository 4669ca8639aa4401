/* The options that thin a graph out as it is read: --min-weight, --max-degree, --k-core and --largest-component. The
   public CoterieGraphFilter() applies them. */
#pragma once

#include "graph/graph.h"

/* The options' names, in the order in which they apply. */
extern const char *const CoterieFilterNames[COTERIE_FILTERS];

/* Collective. Flags the own nodes of the k-core: the largest subgraph in which every node has k neighbours. */
PetscErrorCode CoterieRowsFindCore(CoterieRows *rows, int64_t k, bool inCore[]);
