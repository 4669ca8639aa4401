/* Labels of a level's own nodes. */
#pragma once

#include "multilevel/level/level.h"

/* Not collective. A new array with room for the ghosts, in which each own node is alone. */
PetscErrorCode CoterieLabelAlone(const CoterieLevel *level, PetscInt *label[]);

/* Collective. Numbers the labels in use from 0, in their order, and counts them. With `linked`, those whose nodes have
   no entries and no pin come last, and `linked` counts the others. */
PetscErrorCode CoterieNumberLabels(const CoterieLevel *level, PetscInt label[], PetscInt *count, PetscInt *linked);

/* Collective. */
PetscErrorCode CoterieCountLabels(const CoterieLevel *level, const PetscInt label[], PetscInt *count);

/* Labels below `count` are multiplied by this, so that their totals have owners on all ranks. */
static inline PetscInt CoterieLabelStride(const CoterieLevel *level, PetscInt count)
{
  return level->replicated ? 1 : PetscMax(CoterieLevelNodes(level) / PetscMax(count, 1), 1);
}

/* Not collective. */
void CoterieSpreadLabels(const CoterieLevel *level, PetscInt count, PetscInt label[]);
