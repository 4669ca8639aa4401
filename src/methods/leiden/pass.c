/* One pass down the hierarchy. Its communities are the nodes of its last level, and so are connected. */
#include "methods/leiden/search.h"

/* Turns community numbers into ids spread over the level, so that all ranks share in keeping the totals. A node can
   start a community only at its own position; the shift changes which nodes find theirs taken. */
static void SpreadIds(const CoterieLevel *level, PetscInt count, uint64_t seed, PetscInt community[])
{
  const PetscInt nodes = level->layout->N, stride = nodes / PetscMax(count, 1),
                 shift = (PetscInt)(seed % (uint64_t)nodes);

  for (CoterieLocal i = 0; i < level->n; i++) {
    const PetscInt id = PetscMin(community[i], PetscMax(count - 1, 0)) * stride - shift;

    community[i] = id < 0 ? id + nodes : id;
  }
}

/* Numbers the communities that have weight. A node without weight gets any number, which changes nothing. */
static PetscErrorCode NumberCommunities(const CoterieLabeling *labeling, PetscInt *community[], PetscInt *count)
{
  bool *used;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(labeling->level->n, &used));
  for (CoterieLocal i = 0; i < labeling->level->n; i++)
    used[i] = CoterieLabelingTotal(labeling, CoterieLabelingHome(labeling, i)) > 0;
  PetscCall(CoterieLabelingGetIds(labeling, community));
  PetscCall(CoterieLevelNumber(labeling->level, used, *community, count));
  PetscCall(PetscFree(used));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* On a large, sparse first level, refinement is stricter than moving. Its parts can never be taken apart within the
   pass, and at the plain resolution a single link is enough to tie one hub's followers to another's. */
static double RefiningResolution(const CoterieSearch *search, const CoterieLevel *level)
{
  enum { STRICTEST = 32, SPARSENESS = 100 };
  const double sparseness = PetscSqr((double)level->layout->N) / (double)PetscMax(level->allEntries, 1);

  if (level != &search->top || search->resolution == 0) return search->resolution;
  return search->resolution * PetscClipInterval(sparseness / SPARSENESS / search->resolution, 1, STRICTEST);
}

/* Moves and refines one level. `community` comes as ids or NULL, and returns numbered from 0. */
static PetscErrorCode SolveLevel(CoterieSearch *search, const CoterieLevel *level, uint64_t seed,
                                 CoteriePassState *state, PetscInt *community[], PetscInt *count, PetscInt *part[],
                                 PetscInt *partCount)
{
  CoterieLabeling labeling;

  PetscFunctionBegin;
  PetscCall(CoterieLabelingOpen(level, *community, &labeling));
  PetscCall(PetscFree(*community));
  state->labeling = &labeling;
  PetscCall(CoterieMoveNodes(search, CoterieSubseed(seed, 0), state));
  state->labeling = NULL;
  if (search->late) {
    PetscCall(CoterieLabelingGetIds(&labeling, part));
    *partCount = level->layout->N;
  } else PetscCall(NumberCommunities(&labeling, community, count));
  CoterieLocal *fence = labeling.label;
  labeling.label = NULL;
  PetscCall(CoterieLabelingClose(&labeling));
  if (!search->late) {
    const double strict = RefiningResolution(search, level);

    PetscCall(CoterieRefine(level, fence, strict, CoterieSubseed(seed, 1), part, partCount));
    if (*partCount == level->layout->N && strict > search->resolution) {
      PetscCall(PetscFree(*part));
      PetscCall(CoterieRefine(level, fence, search->resolution, CoterieSubseed(seed, 1), part, partCount));
    }
  }
  PetscCall(PetscFree(fence));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Leaves a level that has just been contracted. The levels kept shrink geometrically, which bounds their memory. */
static PetscErrorCode Retire(const CoterieSearch *search, CoterieLevel *level, CoteriePassState *state)
{
  CoterieLevelMap *map = &state->below.map[state->below.depth - 1];

  PetscFunctionBegin;
  if (search->keepLevels && level->layout == map->layout && 3 * level->allEntries <= 2 * state->keptEntries) {
    state->keptEntries = level->allEntries;
    map->revisit = true;
    PetscCall(PetscNew(&map->level));
    *map->level = *level;
  } else PetscCall(CoterieLevelClear(level));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Descend(CoterieSearch *search, const CoterieLevel *first, PetscInt start[], PetscInt count,
                              bool settled, uint64_t seed, CoterieSolution *solution)
{
  CoteriePassState state = {
      .movedLast = start ? 0 : first->layout->N, .keptEntries = first->allEntries, .settled = settled};
  CoterieLevel coarse = {0}, next;
  PetscInt    *community = start, *part, partCount;

  PetscFunctionBegin;
  if (search->resumesPass) PetscCall(CoterieSearchResumePass(search, &coarse, &community, &state));
  else if (start) SpreadIds(first, count, seed, community);
  const CoterieLevel *level = state.below.depth ? &coarse : first;
  for (;; level = &coarse) {
    const uint64_t levelSeed = CoterieSubseed(seed, level->layout->N);

    PetscCall(SolveLevel(search, level, levelSeed, &state, &community, &count, &part, &partCount));
    if (partCount == level->layout->N) break;
    PetscCall(CoterieLevelContract(level, part, partCount, &community, &next));
    PetscCall(CoterieSolutionPush(&state.below, level->layout, &part, partCount));
    PetscCall(Retire(search, &coarse, &state));
    coarse = next;
    SpreadIds(&coarse, count, levelSeed, community);
    state.sweep = 0;
    state.settled = false;
    /* Parts of many small communities are about to merge; parts of a few large ones will mostly stay. */
    state.movedLast = count;
  }
  state.below.count = level->layout->N;
  state.below.modularity = NAN;
  if (search->late) PetscCall(CoterieSolutionPush(&state.below, level->layout, &part, partCount));
  else PetscCall(CoterieLevelModularity(level, search->resolution, &state.below.modularity));
  *solution = state.below;
  PetscCall(PetscFree(part));
  PetscCall(PetscFree(community));
  PetscCall(CoterieLevelClear(&coarse));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoteriePass(CoterieSearch *search, const CoterieLevel *first, PetscInt start[], PetscInt count,
                           uint64_t seed, CoterieSolution *solution)
{
  return Descend(search, first, start, count, false, seed, solution);
}

/* Moves the nodes of one level, whose communities are numbered from 0 before and after. */
static PetscErrorCode Revisit(CoterieSearch *search, const CoterieLevel *level, uint64_t seed, PetscInt *community[],
                              PetscInt *count, double *gain)
{
  CoterieLabeling  labeling;
  CoteriePassState state = {.labeling = &labeling};

  PetscFunctionBegin;
  SpreadIds(level, *count, seed, *community);
  PetscCall(CoterieLabelingOpen(level, *community, &labeling));
  PetscCall(PetscFree(*community));
  PetscCall(CoterieMoveNodes(search, seed, &state));
  PetscCall(NumberCommunities(&labeling, community, count));
  PetscCall(CoterieLabelingClose(&labeling));
  *gain += state.gain;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Carries a solution's communities up to the first level, improving them on the way, and frees its kept levels. */
static PetscErrorCode Ascend(CoterieSearch *search, const CoterieLevel *first, CoterieSolution *solution, uint64_t seed,
                             PetscInt *community[], PetscInt *count, double *gain)
{
  PetscFunctionBegin;
  *community = NULL;
  *count = solution->count;
  *gain = 0;
  for (int d = solution->depth - 1; d >= 0; d--) {
    CoterieLevelMap *map = &solution->map[d];

    PetscCall(CoterieSolutionProject(solution, d, community));
    if (d && !map->revisit) continue;
    if (d && !map->level) {
      PetscCall(PetscNew(&map->level));
      PetscCall(CoterieSolutionContract(solution, d, first, &(PetscInt *){NULL}, map->level));
    }
    const CoterieLevel *level = d ? map->level : first;
    PetscCall(CoterieRelayout(map->layout, level->layout, community));
    PetscCall(Revisit(search, level, CoterieSubseed(seed, d), community, count, gain));
    if (!d) break;
    PetscCall(CoterieRelayout(level->layout, map->layout, community));
    PetscCall(CoterieLevelClear(map->level));
    PetscCall(PetscFree(map->level));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoteriePassFrom(CoterieSearch *search, const CoterieLevel *first, CoterieSolution *earlier,
                               uint64_t seed, CoterieSolution *solution)
{
  const bool resumable = search->stepIsOnePass;
  PetscInt  *start = NULL, count = 0;
  double     gain = INFINITY;

  PetscFunctionBegin;
  *solution = (CoterieSolution){0};
  search->stepIsOnePass = false;
  if (earlier->depth && !search->resumesPass) PetscCall(Ascend(search, first, earlier, ~seed, &start, &count, &gain));
  search->stepIsOnePass = resumable;
  if (gain < search->plan.ascentGain && earlier->depth > 1) PetscCall(PetscFree(start));
  else PetscCall(Descend(search, first, start, count, start != NULL, seed, solution));
  PetscFunctionReturn(PETSC_SUCCESS);
}
