#include "core/groups.h"

#include "core/keyset.h"
#include "core/threads.h"

PetscErrorCode CoterieGroupsCreate(int64_t items, const PetscInt labels[], CoterieGroups *groups)
{
  CoterieKeySet set;
  CoterieLocal *group;

  PetscFunctionBegin;
  PetscCall(CoterieKeySetOfLabels(items, labels, &set));
  groups->count = (CoterieLocal)set.count;
  PetscCall(PetscMalloc1(set.count, &groups->label));
  CoterieKeySetListIndices(&set, groups->label);
  PetscCall(PetscMalloc1(items, &group));
  COTERIE_PARALLEL_FOR(items, firstprivate(set))
  for (int64_t i = 0; i < items; i++)
    group[i] = (CoterieLocal)(labels[i] < 0 ? set.count : CoterieKeySetFind(&set, labels[i]));
  groups->group = group;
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
