/* Items grouped by label on one rank, so that totals are added up here before any of them travels. */
#pragma once

#include "core/base.h"

typedef struct {
  CoterieLocal  count; /* distinct labels that are not negative */
  PetscInt     *label; /* those labels, increasing */
  CoterieLocal *group; /* for each item, its label's place in `label`; `count` for a negative label */
} CoterieGroups;

/* Not collective. */
PetscErrorCode CoterieGroupsCreate(int64_t items, const PetscInt labels[], CoterieGroups *groups);
PetscErrorCode CoterieGroupsClear(CoterieGroups *groups);
