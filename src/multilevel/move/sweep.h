#pragma once

#include "multilevel/move/mover.h"

/* Collective. Brings the memberships of a mover that has just been opened up to date, on all ranks. `largestSize` is
   the greatest sum of an own node's sizes. */
PetscErrorCode CoterieMoverPrepare(CoterieMover *mover, bool resumed, double largestSize);

/* Collective. Sets mover->done after the last one. */
PetscErrorCode CoterieMoverSweep(CoterieMover *mover);
