#pragma once

#include "partition/partition.h"

/* Collective. The value of the partition's own objective at its own resolution, computed from its labels. NaN for a
   graph without weight. */
PetscErrorCode CoteriePartitionQuality(CoterieGraph graph, CoteriePartition partition, double *quality);

/* Not collective. The resolution at which the partition's modularity is reported: its own, or 1 under another
   objective. */
static inline double CoteriePartitionModularityResolution(CoteriePartition partition)
{
  return strcmp(partition->objective, "modularity") != 0 ? 1 : partition->resolution;
}
