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

/* Writes the native graph. */
PetscErrorCode CoterieNativeWrite(CoterieGraph graph, const char path[], bool replace);

/* What a native graph holds, from its metadata alone. */
typedef struct {
  int64_t nodes, edges, entries; /* an edge is two entries, and a self-loop none */
  int64_t idBytes, nameBytes;    /* of text, over all nodes */
  bool    weighted, hasLoops;
} CoterieNativeSize;

PetscErrorCode CoterieNativeMeasure(MPI_Comm comm, const char path[], CoterieNativeSize *size);

/* A result, matched to the graph's nodes by id, to start from. The caller frees its arrays. */
PetscErrorCode CoterieResultReadEarlier(CoterieGraph graph, const char path[], CoterieEarlier *earlier);

/* A checkpoint or model. Writing is atomic and synced, so a file that is replaced stays good until the new one is.
   Reading refuses another kind of file, and splits distributed arrays evenly over the ranks. */
PetscErrorCode CoterieBundleWrite(MPI_Comm comm, const CoterieBundle *bundle, CoterieStoredKind kind, const char path[],
                                  bool replace);
PetscErrorCode CoterieBundleRead(MPI_Comm comm, const char path[], CoterieStoredKind kind, CoterieBundle *bundle);
