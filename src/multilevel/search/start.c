#include "multilevel/search/start.h"

#include "core/groups.h"
#include "core/tally.h"
#include "partition/renumber.h"

static void KeepHighest(void *total, const void *part)
{
  *(PetscInt *)total = PetscMax(*(PetscInt *)total, *(const PetscInt *)part);
}

/* Each community of the numbered `label` takes on the highest fixed label among its nodes. `pin` is that, or -1. */
static PetscErrorCode SpreadPins(PetscLayout layout, const PetscInt fixed[], const PetscInt label[], PetscInt pin[])
{
  CoterieGroups groups;
  PetscInt     *here, *owned;

  PetscFunctionBegin;
  PetscCall(CoterieGroupsCreate(layout->n, label, &groups));
  PetscCall(PetscMalloc2(groups.count + 1, &here, layout->n, &owned));
  for (CoterieLocal g = 0; g <= groups.count; g++) here[g] = -1;
  for (PetscInt i = 0; i < layout->n; i++) {
    KeepHighest(&here[groups.group[i]], &fixed[i]);
    owned[i] = -1;
  }
  PetscCall(CoterieLayoutCombine(layout, sizeof(PetscInt), KeepHighest, groups.count, groups.label, here, owned));
  PetscCall(CoterieLayoutFetch(layout, sizeof(PetscInt), owned, groups.count, groups.label, here));
  for (PetscInt i = 0; i < layout->n; i++) pin[i] = fixed[i] >= 0 || label[i] < 0 ? fixed[i] : here[groups.group[i]];
  PetscCall(PetscFree2(here, owned));
  PetscCall(CoterieGroupsClear(&groups));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ObeyPins(PetscLayout layout, const PetscInt fixed[], PetscInt label[])
{
  PetscInt *pin, count;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(layout->n + 1, &pin));
  PetscCall(SpreadPins(layout, fixed, label, pin));
  for (PetscInt i = 0; i < layout->n; i++) label[i] = pin[i] >= 0 ? 0 : label[i];
  PetscCall(CoterieRenumberPairs(layout, label, pin, label, &count));
  PetscCall(PetscFree(pin));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DissolveLarge(PetscLayout layout, const CoterieGoal *goal, PetscInt label[])
{
  int64_t *owned, *size;

  PetscFunctionBegin;
  PetscCall(CoterieLayoutCount(layout, layout->n, label, &owned));
  PetscCall(PetscCalloc1(layout->n, &size));
  PetscCall(CoterieLayoutFetchShared(layout, sizeof(int64_t), owned, layout->n, label, size));
  for (PetscInt i = 0; i < layout->n; i++) {
    if (size[i] > goal->mostNodes && !(goal->fixed && goal->fixed[i] >= 0)) label[i] = -1;
  }
  PetscCall(PetscFree(size));
  PetscCall(PetscFree(owned));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieImportStart(const CoterieProblem *problem, const CoterieGoal *goal, const PetscInt labels[],
                                  PetscInt *start[])
{
  const PetscLayout layout = problem->graph->layout;
  PetscInt         *label, count;

  PetscFunctionBegin;
  if (!labels || !(goal->fixed || goal->within || goal->mostNodes)) {
    PetscCall(CoterieProblemImport(problem, labels ? labels : goal->fixed, start));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(PetscMalloc1(layout->n + 1, &label));
  PetscCall(CoterieRenumberPairs(layout, labels, goal->within, label, &count));
  if (goal->fixed) PetscCall(ObeyPins(layout, goal->fixed, label));
  if (goal->mostNodes) PetscCall(DissolveLarge(layout, goal, label));
  PetscCall(CoterieProblemImport(problem, label, start));
  PetscCall(PetscFree(label));
  PetscFunctionReturn(PETSC_SUCCESS);
}
