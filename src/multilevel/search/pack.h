#pragma once

#include "multilevel/level/level.h"

/* Collective. Packs a level's nodes into k communities of even degree, whatever their edges, with at most one pinned
   node in each. `coarse` numbers them, and `count` is k. With more than k pinned nodes, it changes neither. */
PetscErrorCode CoteriePackNodes(const CoterieLevel *level, PetscInt k, PetscInt coarse[], PetscInt *count);
