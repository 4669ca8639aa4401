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
