#pragma once

#include "multilevel/objective/problem.h"

/* Collective. Turns labels of the graph's own nodes into a new array of the level's, changed as far as the goal
   demands: pinned nodes bring their communities along, those that cross groups are cut, and those that are too large
   dissolve. A node with -1 is alone. Where `labels` is NULL, only the pinned nodes have communities. */
PetscErrorCode CoterieImportStart(const CoterieProblem *problem, const CoterieGoal *goal, const PetscInt labels[],
                                  PetscInt *start[]);
