#pragma once

#include "multilevel/level/level.h"
#include "multilevel/move/rules.h"

/* Not collective. Local moving on a replicated level: one node moves at a time. `gain` is on modularity's scale. */
PetscErrorCode CoterieMoveSequentially(const CoterieLevel *level, const CoterieObjective *objective,
                                       const CoterieMoveRules *rules, PetscInt label[], double *gain);
