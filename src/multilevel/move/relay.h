#pragma once

#include "multilevel/move/mover.h"

/* Collective among neighbouring ranks, after the sub-round's whole blocks have been visited. Visits this rank's part of
   a block that began on an earlier rank, and passes on one that goes on to a later rank. */
PetscErrorCode CoterieRelayBlocks(CoterieMover *mover);
