#include "methods/leiden/solution.h"

#include "graph/components.h"
#include "partition/partition.h"

static PetscErrorCode Extend(CoterieSolution *solution, bool fold, PetscLayout layout, PetscInt *coarse[],
                             PetscInt count)
{
  PetscFunctionBegin;
  if (!fold) solution->depth++;
  CoterieLevelMap *last = &solution->map[solution->depth - 1];
  if (fold) {
    PetscCall(CoterieLayoutFetch(layout, sizeof(PetscInt), *coarse, last->layout->n, last->coarse, last->coarse));
    PetscCall(PetscFree(*coarse));
  } else {
    PetscCall(PetscLayoutReference(layout, &last->layout));
    last->coarse = *coarse;
    *coarse = NULL;
  }
  solution->count = last->count = count;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieSolutionPush(CoterieSolution *solution, PetscLayout layout, PetscInt *coarse[], PetscInt count)
{
  return Extend(solution, solution->depth == COTERIE_MOST_LEVELS, layout, coarse, count);
}

PetscErrorCode CoterieSolutionFold(CoterieSolution *solution, PetscLayout layout, PetscInt *coarse[], PetscInt count)
{
  return Extend(solution, solution->depth > 0, layout, coarse, count);
}

PetscErrorCode CoterieSolutionJoin(CoterieSolution *solution, CoterieSolution *rest)
{
  PetscFunctionBegin;
  for (int d = 0; d < rest->depth; d++)
    PetscCall(CoterieSolutionPush(solution, rest->map[d].layout, &rest->map[d].coarse, rest->map[d].count));
  solution->modularity = rest->modularity;
  PetscCall(CoterieSolutionClear(rest));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieSolutionProject(const CoterieSolution *solution, int depth, PetscInt *labels[])
{
  const CoterieLevelMap *map = &solution->map[depth];
  PetscInt              *above = *labels;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(map->layout->n + 1, labels));
  if (above)
    PetscCall(CoterieLayoutFetch(map[1].layout, sizeof(PetscInt), above, map->layout->n, map->coarse, *labels));
  else PetscCall(PetscArraycpy(*labels, map->coarse, map->layout->n));
  PetscCall(PetscFree(above));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieSolutionLabels(const CoterieSolution *solution, int depth, PetscLayout layout, PetscInt *labels[])
{
  PetscFunctionBegin;
  *labels = NULL;
  for (int d = depth - 1; d >= 0; d--) PetscCall(CoterieSolutionProject(solution, d, labels));
  if (depth) PetscCall(CoterieRelayout(solution->map[0].layout, layout, labels));
  else PetscCall(PetscMalloc1(layout->n + 1, labels));
  for (PetscInt i = 0; !depth && i < layout->n; i++) (*labels)[i] = layout->rstart + i;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieSolutionCopy(const CoterieSolution *solution, CoterieSolution *copy)
{
  PetscFunctionBegin;
  *copy = (CoterieSolution){.count = solution->count, .modularity = solution->modularity};
  for (int d = 0; d < solution->depth; d++) {
    const CoterieLevelMap *map = &solution->map[d];
    PetscInt              *coarse;

    PetscCall(PetscMalloc1(map->layout->n + 1, &coarse));
    PetscCall(PetscArraycpy(coarse, map->coarse, map->layout->n));
    PetscCall(CoterieSolutionPush(copy, map->layout, &coarse, map->count));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieSolutionKeepBetter(CoterieSolution *kept, CoterieSolution *candidate)
{
  PetscFunctionBegin;
  if (candidate->count && (!kept->count || candidate->modularity > kept->modularity)) {
    PetscCall(CoterieSolutionClear(kept));
    *kept = *candidate;
    *candidate = (CoterieSolution){0};
  }
  PetscCall(CoterieSolutionClear(candidate));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieSolutionFromPieces(CoterieGraph graph, const PetscInt labels[], CoterieSolution *solution)
{
  PetscInt *piece, count;

  PetscFunctionBegin;
  *solution = (CoterieSolution){0};
  PetscCall(PetscMalloc1(graph->n + 1, &piece));
  PetscCall(CoterieGraphComponents(graph, labels, true, piece));
  PetscCall(CoterieLabelsRenumber(graph, piece, &count));
  PetscCall(CoterieSolutionPush(solution, graph->layout, &piece, count));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieSolutionContract(const CoterieSolution *solution, int depth, const CoterieLevel *top,
                                       PetscInt *carried[], CoterieLevel *level)
{
  PetscInt *labels;

  PetscFunctionBegin;
  PetscCall(CoterieSolutionLabels(solution, depth, top->layout, &labels));
  PetscCall(CoterieLevelContract(top, labels, depth ? solution->map[depth - 1].count : top->layout->N, carried, level));
  PetscCall(PetscFree(labels));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* "<name>/shape" holds these; doubles are exact for them all. */
enum {
  MODULARITY,
  COUNT,
  DEPTH,
  MAP_COUNTS,
  REVISITS = MAP_COUNTS + COTERIE_MOST_LEVELS,
  SHAPE_LENGTH = REVISITS + COTERIE_MOST_LEVELS
};

PetscErrorCode CoterieSolutionSave(const CoterieSolution *solution, const char name[], CoterieBundle *bundle)
{
  double shape[SHAPE_LENGTH] = {solution->modularity, (double)solution->count, solution->depth};
  char   path[64];

  PetscFunctionBegin;
  for (int d = 0; d < solution->depth; d++) {
    const CoterieLevelMap *map = &solution->map[d];

    shape[MAP_COUNTS + d] = (double)map->count;
    shape[REVISITS + d] = map->revisit;
    PetscCall(PetscSNPrintf(path, sizeof(path), "%s/map%d", name, d));
    PetscCall(
        CoterieBundleAppend(bundle, path, COTERIE_PETSC_INT, COTERIE_DISTRIBUTED, map->layout->n, 0, map->coarse));
  }
  PetscCall(PetscSNPrintf(path, sizeof(path), "%s/shape", name));
  PetscCall(CoterieBundleAppend(bundle, path, COTERIE_FLOAT64, COTERIE_REPLICATED, SHAPE_LENGTH, 0, shape));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieSolutionLoad(PetscLayout nodes, const CoterieBundle *bundle, const char name[],
                                   CoterieSolution *solution)
{
  double shape[SHAPE_LENGTH];
  char   path[64];

  PetscFunctionBegin;
  PetscCall(PetscSNPrintf(path, sizeof(path), "%s/shape", name));
  PetscCall(CoterieBundleGet(nodes->comm, bundle, path, COTERIE_FLOAT64, SHAPE_LENGTH, 0, shape));
  *solution = (CoterieSolution){.modularity = shape[MODULARITY]};
  for (int d = 0; d < PetscMin(shape[DEPTH], COTERIE_MOST_LEVELS); d++) {
    PetscLayout layout;
    PetscInt   *coarse;

    PetscCall(PetscLayoutCreateFromSizes(nodes->comm, PETSC_DECIDE, d ? solution->count : nodes->N, 1, &layout));
    PetscCall(PetscMalloc1(layout->n + 1, &coarse));
    PetscCall(PetscSNPrintf(path, sizeof(path), "%s/map%d", name, d));
    PetscCall(CoterieBundleGet(nodes->comm, bundle, path, COTERIE_PETSC_INT, layout->n, 0, coarse));
    PetscCall(CoterieSolutionPush(solution, layout, &coarse, (PetscInt)shape[MAP_COUNTS + d]));
    solution->map[d].revisit = shape[REVISITS + d] != 0;
    PetscCall(PetscLayoutDestroy(&layout));
  }
  solution->count = (PetscInt)shape[COUNT];
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieSolutionClear(CoterieSolution *solution)
{
  PetscFunctionBegin;
  for (int d = 0; d < solution->depth; d++) {
    PetscCall(PetscLayoutDestroy(&solution->map[d].layout));
    PetscCall(PetscFree(solution->map[d].coarse));
    if (solution->map[d].level) PetscCall(CoterieLevelClear(solution->map[d].level));
    PetscCall(PetscFree(solution->map[d].level));
  }
  *solution = (CoterieSolution){0};
  PetscFunctionReturn(PETSC_SUCCESS);
}
