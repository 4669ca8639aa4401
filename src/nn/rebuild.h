/* Copies of a graph with other edges or another order of nodes, and moving the nodes' data to match. A `target` gives
   each own node's position in the copy. All are collective. */
#pragma once

#include "graph/builder.h"
#include "graph/features.h"

/* Lists the nodes and a random `share` of the edges, which depends on the seed and their ends alone. With a NULL
   `target` the nodes keep their positions. */
PetscErrorCode CoterieRebuildList(CoterieGraph graph, const PetscInt target[], double share, uint64_t seed,
                                  CoterieBuilder *builder);
PetscErrorCode CoterieRebuild(CoterieGraph graph, const PetscInt target[], double share, uint64_t seed,
                              CoterieGraph *copy);

/* Puts the nodes of each group side by side, and the groups in a random order that does not depend on the rank
   count. With a NULL `group`, runs of consecutive nodes are the groups. */
PetscErrorCode CoterieTargetsByGroup(CoterieGraph graph, const PetscInt group[], PetscInt target[]);

/* Sends an item for each of `count` nodes to its target in a layout. */
PetscErrorCode CoterieMoveItems(PetscLayout layout, int64_t count, const PetscInt target[], size_t itemSize,
                                const void *items, void *moved);
PetscErrorCode CoterieMoveFeatures(PetscLayout layout, int64_t count, const PetscInt target[],
                                   const CoterieFeatures *features, CoterieFeatures *moved);
