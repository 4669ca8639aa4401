/* The steps of a search: passes over each member, then recombinations. A recombination contracts what a few members
   agree on, solves that small graph several times, and polishes the best answer on the whole graph. */
#include "methods/leiden/search.h"

#include "score/score.h"

enum { MOST_PARENTS = 5, REDUCED_STARTS = 3, REDUCED_PASSES = 3, POLISHING_PASSES = 2 };

/* Below this, runs from different starts end a percent or more apart; above it, within a few tenths of one. */
#define WEAK_MODULARITY 0.5

PetscErrorCode CoterieSearchAdopt(CoterieSearch *search, const PetscInt labels[], CoterieSolution *solution)
{
  PetscFunctionBegin;
  PetscCall(CoterieSolutionFromPieces(search->graph, labels, solution));
  PetscCall(CoterieModularity(search->graph, solution->map[0].coarse, search->resolution, &solution->modularity));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Improve(CoterieSearch *search, const CoterieLevel *level, int passes, uint64_t seed,
                              CoterieSolution *solution)
{
  CoterieSolution candidate;

  PetscFunctionBegin;
  for (int pass = 0; pass < passes && !search->late; pass++) {
    search->keepLevels = pass + 1 < passes;
    PetscCall(CoteriePassFrom(search, level, solution, CoterieSubseed(seed, pass), &candidate));
    if (search->late) PetscCall(CoterieSolutionClear(&candidate));
    PetscCall(CoterieSolutionKeepBetter(solution, &candidate));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PassOverMember(CoterieSearch *search, uint64_t seed, CoterieSolution *member)
{
  CoterieSolution candidate;
  PetscInt       *labels;

  PetscFunctionBegin;
  search->stepIsOnePass = true;
  search->keepLevels = (search->step + 1) % search->plan.passes != 0;
  PetscCall(CoteriePassFrom(search, &search->top, member, seed, &candidate));
  search->stepIsOnePass = search->keepLevels = false;
  if (!candidate.count) search->step += search->plan.passes - 1 - search->step % search->plan.passes;
  else if (isnan(candidate.modularity)) {
    PetscCall(CoterieSolutionLabels(&candidate, candidate.depth, search->graph->layout, &labels));
    PetscCall(CoterieSolutionClear(&candidate));
    PetscCall(CoterieSearchAdopt(search, labels, &candidate));
    PetscCall(PetscFree(labels));
  }
  PetscCall(CoterieSolutionKeepBetter(member, &candidate));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The connected groups of nodes that all the parents keep together. */
static PetscErrorCode Agreement(CoterieSearch *search, int count, const CoterieSolution *parent[],
                                CoterieSolution *groups)
{
  const CoterieGraph graph = search->graph;
  PetscInt          *signature, *labels;

  PetscFunctionBegin;
  PetscCall(PetscCalloc1(graph->n + 1, &signature));
  for (int p = 0; p < count; p++) {
    PetscCall(CoterieSolutionLabels(parent[p], parent[p]->depth, graph->layout, &labels));
    /* Two neighbours whose signatures collide are merely kept together for one generation. */
    for (CoterieLocal i = 0; i < graph->n; i++)
      signature[i] = (PetscInt)(CoterieRandom(0, signature[i], labels[i]) >> 33);
    PetscCall(PetscFree(labels));
  }
  PetscCall(CoterieSolutionFromPieces(graph, signature, groups));
  PetscCall(PetscFree(signature));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The first start is the best parent, so the child is no worse than any parent. */
static PetscErrorCode SolveReduced(CoterieSearch *search, const CoterieSolution *bestParent,
                                   const CoterieSolution *groups, uint64_t seed, CoterieSolution *best)
{
  CoterieLevel reduced;
  PetscInt    *start;

  PetscFunctionBegin;
  *best = (CoterieSolution){0};
  PetscCall(CoterieSolutionLabels(bestParent, bestParent->depth, search->top.layout, &start));
  PetscCall(CoterieSolutionContract(groups, 1, &search->top, &start, &reduced));
  for (int attempt = 0; attempt < REDUCED_STARTS && !search->late; attempt++) {
    const uint64_t  attemptSeed = CoterieSubseed(seed, attempt);
    CoterieSolution candidate;

    search->keepLevels = true;
    PetscCall(CoteriePass(search, &reduced, attempt ? NULL : start, PetscMin(bestParent->count, groups->count),
                          attemptSeed, &candidate));
    if (search->late) PetscCall(CoterieSolutionClear(&candidate));
    PetscCall(Improve(search, &reduced, REDUCED_PASSES - 1, attemptSeed, &candidate));
    PetscCall(CoterieSolutionKeepBetter(best, &candidate));
  }
  PetscCall(CoterieLevelClear(&reduced));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The child takes the worst member's place, unless it repeats a member: that would end the variety. */
static PetscErrorCode Admit(CoterieSearch *search, CoterieSolution *child)
{
  CoterieSolution *worst = &search->member[0];

  PetscFunctionBegin;
  for (int m = 0; m < search->plan.members; m++) {
    if (search->member[m].modularity == child->modularity) PetscCall(CoterieSolutionClear(child));
    if (search->member[m].modularity < worst->modularity) worst = &search->member[m];
  }
  PetscCall(CoterieSolutionKeepBetter(worst, child));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Recombine(CoterieSearch *search, uint64_t seed)
{
  const int members = search->plan.members, count = PetscMin(members, 2 + (int)(seed % (MOST_PARENTS - 1)));
  const CoterieSolution *parent[COTERIE_MOST_MEMBERS] = {0}, *bestParent = NULL;
  CoterieSolution        child, rest;

  PetscFunctionBegin;
  for (int m = 0; m < members; m++) {
    const uint64_t place = CoterieRandomBelow(seed, m, 0, m + 1);

    parent[m] = parent[place];
    parent[place] = &search->member[m];
  }
  for (int p = 0; p < count; p++) {
    if (!bestParent || parent[p]->modularity > bestParent->modularity) bestParent = parent[p];
  }
  PetscCall(Agreement(search, count, parent, &child));
  PetscCall(SolveReduced(search, bestParent, &child, CoterieSubseed(seed, 0), &rest));
  if (!rest.count) PetscCall(CoterieSolutionClear(&child));
  PetscCall(CoterieSolutionJoin(&child, &rest));
  PetscCall(Improve(search, &search->top, POLISHING_PASSES, CoterieSubseed(seed, 1), &child));
  PetscCall(Admit(search, &child));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static int BestMember(const CoterieSearch *search)
{
  int best = 0;

  for (int m = 1; m < search->plan.members; m++) {
    if (search->member[m].count && search->member[m].modularity > search->member[best].modularity) best = m;
  }
  return best;
}

PetscErrorCode CoterieSearchRun(CoterieSearch *search)
{
  const CoteriePlan *plan = &search->plan;
  const int64_t      passes = (int64_t)plan->members * plan->passes, steps = passes + plan->generations;

  PetscFunctionBegin;
  while (search->step < steps && !search->late) {
    if (plan->optional && search->step == passes - (int64_t)plan->optional * plan->passes &&
        CoterieSearchBest(search)->modularity >= WEAK_MODULARITY)
      break;
    const uint64_t seed = CoterieSubseed(search->seed, search->step);

    if (search->step < passes) PetscCall(PassOverMember(search, seed, &search->member[search->step / plan->passes]));
    else PetscCall(Recombine(search, seed));
    const CoterieSolution *best = &search->member[BestMember(search)];
    PetscCall(CoterieBufferPush(&search->trace, &best->modularity));
    search->step++;
    CoterieProgress("leiden", (double)search->step / (double)steps, "modularity %.6f, %" PetscInt_FMT " communities",
                    best->modularity, best->count);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

const CoterieSolution *CoterieSearchBest(const CoterieSearch *search)
{
  return &search->member[BestMember(search)];
}
