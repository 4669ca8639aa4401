/* Exactly k communities: reach at least k, at a higher resolution if need be; merge down to k; then make passes in
   which no community starts or ends, and merge again whatever they leave in pieces.

   With more components than k, not all communities can be connected. Whole components are then packed together, unless
   it scores higher to cut the large ones first: one giant component would else be one community, whatever k is. */
#include "methods/leiden/search.h"

enum { MOST_RAISES = 32, LARGEST_RAISE = 16, FIT_STEPS = 1 << 30 };

static PetscErrorCode ReachCount(CoterieSearch *search, PetscInt k, uint64_t seed, CoterieSolution *solution)
{
  const double resolution = search->resolution;

  PetscFunctionBegin;
  for (int raise = 0; solution->count < k; raise++) {
    const double factor = PetscClipInterval((double)k / (double)solution->count, 2, LARGEST_RAISE);

    PetscCall(CoterieSolutionClear(solution));
    search->resolution = PetscMax(search->resolution, 0.25) * factor;
    if (raise == MOST_RAISES || k > search->top.layout->N / 2) solution->count = search->top.layout->N;
    else PetscCall(CoteriePass(search, &search->top, NULL, 0, CoterieSubseed(seed, raise), solution));
  }
  search->resolution = resolution;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Fit(CoterieSearch *search, PetscInt k, PetscInt mostLinked, uint64_t seed,
                          CoterieSolution *solution)
{
  CoterieSolution candidate;

  PetscFunctionBegin;
  PetscCall(ReachCount(search, k, CoterieSubseed(seed, 0), solution));
  PetscCall(CoterieSearchMerge(search, k, mostLinked, solution));
  search->keepCount = true;
  for (int pass = 1; pass <= search->plan.passes; pass++) {
    PetscCall(CoteriePassFrom(search, &search->top, solution, CoterieSubseed(seed, pass), &candidate));
    if (!candidate.count) break;
    if (candidate.count < k) PetscCall(CoterieSolutionClear(&candidate));
    else if (candidate.count > k) PetscCall(CoterieSearchMerge(search, k, mostLinked, &candidate));
    PetscCall(CoterieSolutionKeepBetter(solution, &candidate));
  }
  search->keepCount = false;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieSearchFitCount(CoterieSearch *search, PetscInt k, CoterieSolution *solution)
{
  const bool      late = search->late;
  CoterieSolution candidate;

  PetscFunctionBegin;
  /* The count is a promise, so the deadline no longer cuts passes short; once past, it leaves out the optional ones. */
  search->deadline = 0;
  search->late = search->keepLevels = false;
  if (late) search->plan.passes = 0;
  PetscCall(CoterieSolutionFromPieces(search->graph, NULL, solution));
  const bool mustPack = solution->count > k, mayPack = mustPack || (search->allowsPieces && solution->count > 1);
  if (mustPack) PetscCall(CoterieSearchMerge(search, k, 0, solution));
  else PetscCall(CoterieSolutionClear(solution));
  for (int m = 0; m < (late ? 1 : search->plan.members) && search->member[m].count; m++) {
    for (int packing = mustPack; packing <= mayPack; packing++) {
      PetscCall(CoterieSolutionCopy(late ? CoterieSearchBest(search) : &search->member[m], &candidate));
      PetscCall(Fit(search, k, packing ? k : 0, CoterieSubseed(search->seed, FIT_STEPS + m), &candidate));
      PetscCall(CoterieSolutionKeepBetter(solution, &candidate));
    }
  }
  search->late = late;
  PetscFunctionReturn(PETSC_SUCCESS);
}
