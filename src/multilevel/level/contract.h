#pragma once

#include "multilevel/level/level.h"

/* Collective. Merges the nodes that have the same `coarse` position, from 0 to count - 1; nodes with a higher one have
   no entries, and are left out. `coarse` has room for the ghosts. `carried`, unless it points to NULL, holds a label
   that merged nodes share, and is replaced by the coarse nodes', with room for their ghosts. */
PetscErrorCode CoterieLevelContract(const CoterieLevel *fine, const CoterieObjective *objective, PetscInt coarse[],
                                    PetscInt count, PetscInt *carried[], CoterieLevel *level);
