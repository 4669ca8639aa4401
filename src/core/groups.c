#include "core/groups.h"

#include "core/keyset.h"

static PetscErrorCode CollectLabels(int64_t items, const PetscInt labels[], CoterieKeySet *set)
{
  PetscInt low = PETSC_MAX_INT, high = -1;

  PetscFunctionBegin;
  for (int64_t i = 0; i < items; i++) {
    low = PetscMin(low, labels[i]);
    high = PetscMax(high, labels[i]);
  }
  PetscCall(CoterieKeySetOpen(set, PetscMax(low, 0), high, items));
  for (int64_t i = 0; i < items; i++) {
    if (labels[i] >= 0) PetscCall(CoterieKeySetAdd(set, labels[i]));
  }
  PetscCall(CoterieKeySetSeal(set));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieGroupsCreate(int64_t items, const PetscInt labels[], CoterieGroups *groups)
{
  CoterieKeySet set;
  int64_t      *keys;

  PetscFunctionBegin;
  PetscCall(CollectLabels(items, labels, &set));
  PetscCheck(set.count < COTERIE_LOCAL_MAX, PETSC_COMM_SELF, PETSC_ERR_SUP, "Too many labels on one rank");
  groups->count = (CoterieLocal)set.count;
  PetscCall(PetscMalloc1(set.count, &keys));
  PetscCall(PetscMalloc1(set.count, &groups->label));
  CoterieKeySetList(&set, keys);
  for (int64_t g = 0; g < set.count; g++) groups->label[g] = (PetscInt)keys[g];
  PetscCall(PetscFree(keys));
  PetscCall(PetscMalloc1(items, &groups->group));
  const bool gapless = set.count && groups->label[set.count - 1] == set.count - 1;
  for (int64_t i = 0; i < items; i++) {
    groups->group[i] = (CoterieLocal)(labels[i] < 0 ? set.count
                                      : gapless     ? labels[i]
                                                    : CoterieKeySetFind(&set, labels[i]));
  }
  PetscCall(CoterieKeySetClose(&set));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieGroupsClear(CoterieGroups *groups)
{
  PetscFunctionBegin;
  PetscCall(PetscFree(groups->label));
  PetscCall(PetscFree(groups->group));
  groups->count = 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}
