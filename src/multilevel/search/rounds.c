#include "multilevel/search/rounds.h"

#include "core/sort.h"
#include "core/tally.h"
#include "multilevel/level/contract.h"
#include "multilevel/level/labels.h"
#include "multilevel/move/decision.h"
#include "multilevel/objective/quality.h"

typedef struct {
  const CoterieObjective *objective;
  PetscInt                fewest;
  CoterieRoundFunction   *choose, *last;
  const void             *context;
} Rounds;

PetscErrorCode CoterieSizesWithGhosts(const CoterieLevel *level, int64_t *size[])
{
  CoterieRows  *rows = level->rows;
  const int64_t count = level->sizeCount;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1((rows->n + rows->ghostCount + 1) * count, size));
  PetscCall(PetscArraycpy(*size, level->size, rows->n * count));
  PetscCall(CoterieRowsUpdateGhosts(rows, count * sizeof(int64_t), *size));
  PetscFunctionReturn(PETSC_SUCCESS);
}

uint64_t CoterieGainKey(double gain)
{
  return ~((uint64_t)CoterieOrderedBits(gain) ^ COTERIE_SIGN_BIT);
}

/* Merges the nodes of a level, which it clears. `merged` gives each of some items the node that it ends in. */
static PetscErrorCode MergeNodes(const Rounds *rounds, CoterieLevel *level, int64_t items, PetscInt merged[],
                                 PetscInt *count)
{
  PetscFunctionBegin;
  *count = CoterieLevelNodes(level);
  for (bool merges = true; merges && *count > rounds->fewest;) {
    CoterieLevel next;
    PetscInt    *coarse;

    if (CoterieLevelIsSmall(level)) {
      PetscCall(CoterieLevelReplicate(level, &next));
      PetscCall(CoterieLevelClear(level));
      *level = next;
    }
    PetscCall(CoterieLabelAlone(level, &coarse));
    PetscCall(rounds->choose(rounds->context, level, rounds->objective, coarse, count));
    merges = *count < CoterieLevelNodes(level);
    if (!merges && rounds->last) PetscCall(rounds->last(rounds->context, level, rounds->objective, coarse, count));
    PetscCall(CoterieLayoutFetchShared(level->rows->layout, sizeof(PetscInt), coarse, items, merged, merged));
    if (merges && *count > rounds->fewest) {
      PetscCall(CoterieLevelContract(level, rounds->objective, coarse, *count, &(PetscInt *){NULL}, &next));
      PetscCall(CoterieLevelClear(level));
      *level = next;
    }
    PetscCall(PetscFree(coarse));
  }
  PetscCall(CoterieLevelClear(level));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* `community` is numbered, before and after. */
static PetscErrorCode MergeCommunities(const Rounds *rounds, const CoterieLevel *level, PetscInt community[],
                                       PetscInt *count)
{
  CoterieLevel coarse;
  PetscLayout  layout = NULL;
  PetscInt    *merged;

  PetscFunctionBegin;
  if (*count <= rounds->fewest) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(CoterieLevelContract(level, rounds->objective, community, *count, &(PetscInt *){NULL}, &coarse));
  PetscCall(PetscLayoutReference(coarse.rows->layout, &layout));
  PetscCall(CoterieLabelAlone(&coarse, &merged));
  PetscCall(MergeNodes(rounds, &coarse, layout->n, merged, count));
  PetscCall(CoterieLayoutFetchShared(layout, sizeof(PetscInt), merged, level->rows->n, community, community));
  PetscCall(PetscFree(merged));
  PetscCall(PetscLayoutDestroy(&layout));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieMergeInRounds(const CoterieLevel *level, const CoterieObjective *objective, PetscInt fewest,
                                    CoterieRoundFunction *choose, CoterieRoundFunction *last, const void *context,
                                    CoterieSolution *solution, PetscInt *count)
{
  Rounds       rounds = {objective, fewest, choose, objective->isSigned ? NULL : last, context};
  CoterieLevel positive;

  PetscFunctionBegin;
  PetscCall(CoterieNumberLabels(level, solution->community, count, NULL));
  PetscCall(MergeCommunities(&rounds, level, solution->community, count));
  if (objective->isSigned && *count > fewest) {
    rounds.last = last;
    PetscCall(CoterieLevelRestrict(level, NULL, &positive));
    PetscCall(MergeCommunities(&rounds, &positive, solution->community, count));
    PetscCall(CoterieLevelClear(&positive));
  }
  CoterieSpreadLabels(level, *count, solution->community);
  PetscCall(CoterieRowsUpdateGhosts(level->rows, sizeof(PetscInt), solution->community));
  PetscCall(CoterieSolutionEvaluate(level, objective, solution));
  PetscFunctionReturn(PETSC_SUCCESS);
}
