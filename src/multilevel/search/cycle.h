#pragma once

#include "multilevel/level/solution.h"
#include "multilevel/search/journal.h"

typedef struct {
  CoterieJournal         *journal;
  const CoterieObjective *objective;
  CoterieMoveRules        rules; /* `alone` and `settled` are of the labels that the cycle starts from */

  /* Contract the parts that Leiden's refinement makes of each community, so that they can still change sides. */
  bool refines;
  bool skipsFirstMove; /* the labels come from a cycle, which ended with moving these nodes */
  bool skipsUncoarsening;
  bool startsStrictly; /* its first moving uses the stricter objective of refinement */
  bool repeatsCoarse;  /* a coarse level may get a second cycle */
} CoterieCycle;

/* Collective. Improves solution->community, whose ghosts it fills in, and sets the rest. */
PetscErrorCode CoterieCycleRun(const CoterieCycle *cycle, const CoterieLevel *level, CoterieSolution *solution);
