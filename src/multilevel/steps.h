/* Single steps of the engine, for a method that has a search of its own. All are collective, and give the same labels
   on any number of ranks. `label` has one for each of the graph's own nodes, from 0 to `count` - 1 where there is a
   count. The nodes with -1 have no edge to the others, and stay as they are. */
#pragma once

#include "multilevel/move/rules.h"
#include "multilevel/objective/problem.h"

/* Local moving at this resolution, in which no community starts. `pinned` marks the own nodes that stay. */
PetscErrorCode CoterieMultilevelMove(const CoterieProblem *problem, double resolution, CoterieMoveRules rules,
                                     const uint8_t pinned[], int32_t count, int32_t label[], double *gain);

/* Merges communities until `k` are left or, where that is 0, while merging gains. Then numbers them from 0. With
   `mayPack`, it also tries packing small components together, so that they do not use up the k. */
PetscErrorCode CoterieMultilevelMerge(const CoterieProblem *problem, PetscInt k, bool mayPack, uint64_t seed,
                                      int32_t *count, int32_t label[]);

/* Moves the well-connected parts of communities, which have any labels, while that raises modularity. They end
   connected. */
PetscErrorCode CoterieMultilevelRegroup(CoterieGraph graph, double resolution, uint64_t seed, PetscInt label[],
                                        double *modularity);
