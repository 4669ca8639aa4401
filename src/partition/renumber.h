#pragma once

#include "core/layout.h"

/* Collective. Numbers the groups of nodes that agree in `labels` and, unless it is NULL, in `second`: from 0, the
   largest first and ties by first node. A negative first label gives -1. `numbered` may be either array. */
PetscErrorCode CoterieRenumberPairs(PetscLayout layout, const PetscInt labels[], const PetscInt second[],
                                    PetscInt numbered[], PetscInt *count);

/* Numbers the levels of a hierarchy like that, from the finest up. Only the first level's work is on the nodes, and
   each later one's on the groups of the one before. Set the first two members, and zero the rest. */
typedef struct {
  PetscLayout     layout;
  const PetscInt *second;

  int64_t                      count; /* of the groups that this rank has nodes of */
  struct CoterieNumberedGroup *group;
  PetscInt                    *number, *groupOf; /* of each group, and of each own node */
} CoterieNesting;

/* Collective. Goes up a level. The labels are not negative, and nodes that shared a group share a label. */
PetscErrorCode CoterieNestingRise(CoterieNesting *nesting, const PetscInt labels[], PetscInt *count);

/* Not collective. */
void           CoterieNestingGetLabels(const CoterieNesting *nesting, PetscInt numbered[]);
PetscErrorCode CoterieNestingClear(CoterieNesting *nesting);
