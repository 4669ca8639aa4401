#pragma once

#include "graph/graph.h"

/* Collective. For each own node, the lowest position in its connected piece. With `group`, one label for each own
   node, only edges inside a group connect, and a node whose group is negative stays alone and costs nothing. An edge of
   weight zero connects unless `skipZeroWeights`. */
PetscErrorCode CoterieGraphComponents(CoterieGraph graph, const PetscInt group[], bool skipZeroWeights,
                                      PetscInt component[]);
