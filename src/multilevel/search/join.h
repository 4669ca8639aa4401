#pragma once

#include "multilevel/level/solution.h"

/* Collective. Joins each community of fewer than `fewestNodes` to its best neighbour, where it has one with room, and
   sets the quality. Connected communities stay so, and two with pinned nodes never join. */
PetscErrorCode CoterieJoinSmallCommunities(const CoterieLevel *level, const CoterieObjective *objective,
                                           int64_t fewestNodes, CoterieSolution *solution);
