#include "multilevel/objective/resolution.h"

double CoterieNeutralResolution(const CoterieProblem *problem)
{
  const CoterieObjective *objective = &problem->objective;
  const double            nodes = (double)problem->graph->layout->N;

  if (objective->kind != COTERIE_CPM) return 1;
  return objective->totalWeight / objective->unitWeight / PetscMax(nodes * (nodes - 1), 1);
}

double CoterieFitResolution(const CoterieProblem *problem, const CoterieSolution *solution)
{
  const CoterieObjective *objective = &problem->objective;
  const double neutral = CoterieNeutralResolution(problem), inside = solution->coverage + problem->loopQuality;
  const double expected = (solution->coverage - solution->quality) * neutral / objective->resolution;

  if (objective->kind == COTERIE_MAP_EQUATION || objective->isSigned) return NAN;
  if (!(0 < expected && expected < inside && inside < 1)) return NAN;
  const double within = inside / expected, between = (1 - inside) / (1 - expected);
  return neutral * (within - between) / log(within / between);
}

/* For modularity, a graph with a hundredth of all possible edges counts as dense, and gets no higher resolution. */
CoterieObjective CoterieStricter(const CoterieLevel *level, const CoterieObjective *objective)
{
  const double     sparseness = PetscSqr((double)CoterieLevelNodes(level)) / (double)PetscMax(level->entries, 1);
  CoterieObjective stricter = *objective;

  if (objective->kind == COTERIE_CPM) stricter.resolution *= level->tuning->cpmStrictness;
  if (objective->kind == COTERIE_MODULARITY && objective->resolution > 0)
    stricter.resolution *= PetscClipInterval(sparseness / 100 / objective->resolution, 1, level->tuning->strictness);
  return stricter;
}
