/* Merging whole communities in rounds. They become the nodes of a level, and each round contracts some of its nodes. */
#pragma once

#include "multilevel/level/solution.h"

/* Collective. Chooses a round's merges: numbers the level's own nodes by what they become, and counts those. It is the
   last round if nothing merges. `coarse` comes with each node alone. */
typedef PetscErrorCode CoterieRoundFunction(const void *context, const CoterieLevel *level,
                                            const CoterieObjective *objective, PetscInt coarse[], PetscInt *count);

/* Collective. Makes rounds until `fewest` communities are left, or nothing merges, and sets the quality. `choose` may
   merge along the entries of positive weight. In a signed graph those are first the net links, and then, in a second
   run of rounds, the positive edges alone. `last`, unless NULL, makes one more round if too many are left. */
PetscErrorCode CoterieMergeInRounds(const CoterieLevel *level, const CoterieObjective *objective, PetscInt fewest,
                                    CoterieRoundFunction *choose, CoterieRoundFunction *last, const void *context,
                                    CoterieSolution *solution, PetscInt *count);

/* Collective. The sizes of the own nodes and the ghosts, in a new array. */
PetscErrorCode CoterieSizesWithGhosts(const CoterieLevel *level, int64_t *size[]);

/* A gain as a key for CoterieSort(), which puts the highest first. */
uint64_t CoterieGainKey(double gain);
