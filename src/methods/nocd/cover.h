#pragma once

#include "partition/partition.h"

/* Collective. Fills in the partition's cover and labels from k strengths for each own node: a node belongs wherever
   its strength passes the threshold. Columns without members, or with the members of an earlier one, are left out. */
PetscErrorCode CoterieCoverFromStrengths(CoterieGraph graph, int k, const float strength[], double threshold,
                                         CoteriePartition partition);
