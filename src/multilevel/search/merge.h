#pragma once

#include "multilevel/level/solution.h"

/* Collective. Merges neighbouring communities until `k` are left, and sets the quality. If none can merge before that,
   or only `mostLinked` still have neighbours, it packs them all into k of even size. Communities with pinned nodes
   never merge with each other. `count` is how many are left. */
PetscErrorCode CoterieMergeCommunities(const CoterieLevel *level, const CoterieObjective *objective, PetscInt k,
                                       PetscInt mostLinked, CoterieSolution *solution, PetscInt *count);
