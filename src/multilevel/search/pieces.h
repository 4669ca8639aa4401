#pragma once

#include "multilevel/level/solution.h"

/* Collective. Splits each community into its connected pieces, by edges of positive weight, and counts them. The pieces
   of a community that hold pinned nodes stay together. The community labels must have the ghosts', and have them again
   afterwards. A quality that was up to date stays so. */
PetscErrorCode CoterieSplitIntoPieces(const CoterieLevel *level, const CoterieObjective *objective,
                                      CoterieSolution *solution, PetscInt *count);
