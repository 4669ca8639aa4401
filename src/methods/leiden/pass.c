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
  if (!search->late)
    PetscCall(CoterieRefine(level, fence, search->resolution, CoterieSubseed(seed, 1), part, partCount));
  PetscCall(PetscFree(fence));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoteriePass(CoterieSearch *search, const CoterieLevel *first, PetscInt start[], PetscInt count,
                           uint64_t seed, CoterieSolution *solution)
{
  CoteriePassState state = {.movedLast = start ? 0 : first->layout->N};
  CoterieLevel     coarse = {0}, next;
  PetscInt        *community = start, *part, partCount;

  PetscFunctionBegin;
  if (search->resumesPass) {
    PetscCall(PetscFree(community));
    PetscCall(CoterieSearchResumePass(search, &coarse, &community, &state));
  } else if (start) SpreadIds(first, count, seed, community);
  const CoterieLevel *level = state.below.depth ? &coarse : first;
  for (;; level = &coarse) {
    const uint64_t levelSeed = CoterieSubseed(seed, level->layout->N);

    const double t0 = MPI_Wtime();
    PetscCall(SolveLevel(search, level, levelSeed, &state, &community, &count, &part, &partCount));
    const double t1 = MPI_Wtime();
    if (partCount == level->layout->N) break;
    PetscCall(CoterieLevelContract(level, part, partCount, &community, &next));
    if (Tune("V", 0))
      PetscCall(PetscPrintf(level->comm,
                            "   level N %d entries %ld sweeps %d communities %d solve %.1f contract %.1f\n",
                            (int)level->layout->N, (long)level->allEntries, (int)state.sweep + 1, (int)count,
                            1e3 * (t1 - t0), 1e3 * (MPI_Wtime() - t1)));
    PetscCall(CoterieSolutionPush(&state.below, level->layout, &part, partCount));
    PetscCall(CoterieLevelClear(&coarse));
    coarse = next;
    SpreadIds(&coarse, count, levelSeed, community);
    state.sweep = state.movedLast = 0;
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

PetscErrorCode CoteriePassFrom(CoterieSearch *search, const CoterieLevel *first, const CoterieSolution *earlier,
                               uint64_t seed, CoterieSolution *solution)
{
  PetscInt *start = NULL;

  PetscFunctionBegin;
  if (earlier->depth) PetscCall(CoterieSolutionLabels(earlier, earlier->depth, first->layout, &start));
  PetscCall(CoteriePass(search, first, start, earlier->count, seed, solution));
  PetscFunctionReturn(PETSC_SUCCESS);
}
