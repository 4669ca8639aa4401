/* Exactly k communities: reach at least k, at a higher resolution if need be; merge down to k; then make passes in
   which no community starts or ends, and merge again whatever they leave in pieces. */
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

static PetscErrorCode Fit(CoterieSearch *search, PetscInt k, uint64_t seed, CoterieSolution *solution, bool *packed)
{
  CoterieSolution candidate;

  PetscFunctionBegin;
  PetscCall(ReachCount(search, k, CoterieSubseed(seed, 0), solution));
  PetscCall(CoterieSearchMerge(search, k, solution, packed));
  search->keepCount = true;
  for (int pass = 1; pass <= search->plan.passes && !*packed; pass++) {
    PetscCall(CoteriePassFrom(search, &search->top, solution, CoterieSubseed(seed, pass), &candidate));
    if (candidate.count < k) PetscCall(CoterieSolutionClear(&candidate));
    else if (candidate.count > k) PetscCall(CoterieSearchMerge(search, k, &candidate, packed));
    PetscCall(CoterieSolutionKeepBetter(solution, &candidate));
  }
  search->keepCount = false;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieSearchFitCount(CoterieSearch *search, PetscInt k, CoterieSolution *solution)
{
  const bool      late = search->late;
  bool            packed = false;
  CoterieSolution candidate;

  PetscFunctionBegin;
  /* The count is a promise, so the deadline no longer cuts passes short; once past, it leaves out the optional ones. */
  search->deadline = 0;
  search->late = false;
  if (late) search->plan.passes = 0;
  *solution = (CoterieSolution){0};
  for (int m = 0; m < (late ? 1 : search->plan.members) && !packed; m++) {
    PetscCall(CoterieSolutionCopy(late ? CoterieSearchBest(search) : &search->member[m], &candidate));
    PetscCall(Fit(search, k, CoterieSubseed(search->seed, FIT_STEPS + m), &candidate, &packed));
    PetscCall(CoterieSolutionKeepBetter(solution, &candidate));
  }
  search->late = late;
  PetscFunctionReturn(PETSC_SUCCESS);
}
