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

/* Collective. A number above all the labels, and at most the level's nodes. It leaves some labels free, and sizes the
   communities' totals. */
PetscErrorCode CoterieBoundLabels(const CoterieLevel *level, const PetscInt label[], PetscInt *bound);

/* Labels below `count` are multiplied by this. That leaves free ones between them, on every rank, and gives each
   community's totals a cache line of their own. */
static inline PetscInt CoterieLabelStride(const CoterieLevel *level, PetscInt count)
{
  return level->replicated ? 1 : PetscClipInterval(CoterieLevelNodes(level) / PetscMax(count, 1), 1, 4);
}

/* Not collective. */
void CoterieSpreadLabels(const CoterieLevel *level, PetscInt count, PetscInt label[]);
