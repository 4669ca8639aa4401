#pragma once

#include "multilevel/level/solution.h"

/* Collective. Sets solution->quality from its communities, which must have the ghosts' too, and for a null model the
 * coverage. */
PetscErrorCode CoterieSolutionEvaluate(const CoterieLevel *level, const CoterieObjective *objective,
                                       CoterieSolution *solution);

/* Collective. The same for an evaluated solution whose communities have since been split into their connected pieces,
   which cuts no positive edge. */
PetscErrorCode CoterieSolutionEvaluatePieces(const CoterieLevel *level, const CoterieObjective *objective,
                                             CoterieSolution *solution);
