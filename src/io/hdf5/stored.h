/* coterie's own HDF5 files, as the rest of the library uses them. All functions are collective. */
#pragma once

#include "partition/partition.h"

typedef enum {
  COTERIE_STORED_NOT_HDF5, /* also for a file that cannot be opened */
  COTERIE_STORED_FOREIGN,  /* HDF5 from another program */
  COTERIE_STORED_GRAPH,
  COTERIE_STORED_RESULT,
  COTERIE_STORED_CHECKPOINT,
  COTERIE_STORED_MODEL
} CoterieStoredKind;

PetscErrorCode CoterieStoredIdentify(MPI_Comm comm, const char path[], CoterieStoredKind *kind);

/* The native graph, read by slices. */
PetscErrorCode CoterieNativeRead(MPI_Comm comm, const char path[], bool ignoreWeights, CoterieGraph *graph);

/* A result's cover, or else its partition, matched to the graph's nodes by id. */
PetscErrorCode CoterieResultReadLabels(CoterieGraph graph, const char path[], CoterieCover *labels, int64_t *unmatched);
