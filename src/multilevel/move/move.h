/* Local moving on a distributed level, a sweep at a time: nodes move to the neighbouring or empty community that gains
   most, until little is gained. All functions are collective.

   A community's label is a number below the level's number of nodes. Arrays of labels have room for the ghosts, whose
   labels are ignored on the way in and filled in on the way out. */
#pragma once

#include "core/bundle.h"
#include "multilevel/move/mover.h"

/* With `saved`, which CoterieMoverSave() filled, it goes on from there. The labels must be those that it began with. */
PetscErrorCode CoterieMoverOpen(const CoterieLevel *level, const CoterieObjective *objective,
                                const CoterieMoveRules *rules, const PetscInt label[], const CoterieBundle *saved,
                                CoterieMover *mover);
PetscErrorCode CoterieMoverClose(CoterieMover *mover, PetscInt label[]);

/* The state between two sweeps, for any number of ranks and either device. */
PetscErrorCode CoterieMoverSave(const CoterieMover *mover, CoterieBundle *bundle);
