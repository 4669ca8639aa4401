/* coterie's own HDF5 files, as the rest of the library uses them. All functions are collective. */
#pragma once

#include "io/store/writer.h"
#include "partition/partition.h"

PetscErrorCode CoterieStoredIdentify(MPI_Comm comm, const char path[], CoterieStoredKind *kind);

/* The native graph, read by slices. */
PetscErrorCode CoterieNativeRead(MPI_Comm comm, const char path[], bool ignoreWeights, CoterieGraph *graph);

/* A result's cover, or else its partition, matched to the graph's nodes by id. */
PetscErrorCode CoterieResultReadLabels(CoterieGraph graph, const char path[], CoterieCover *labels, int64_t *unmatched);

/* Writes the native graph. */
PetscErrorCode CoterieNativeWrite(CoterieGraph graph, const char path[], bool replace);

/* Collective. The same up to the commit, before which the caller may add attributes. */
PetscErrorCode CoterieNativeCreate(CoterieGraph graph, const char path[], bool replace, CoterieStoreWriter *file);

/* What a native graph holds, from its metadata alone. */
typedef struct {
  int64_t nodes, edges, entries; /* an edge is two entries, and a self-loop none */
  int64_t idBytes, nameBytes;    /* of text, over all nodes */
  bool    weighted, hasLoops, directed, isSigned;
} CoterieNativeSize;

PetscErrorCode CoterieNativeMeasure(MPI_Comm comm, const char path[], CoterieNativeSize *size);

/* A checkpoint or model. Writing is atomic and synced, so a file that is replaced stays good until the new one is.
   Reading refuses another kind of file, and splits distributed arrays evenly over the ranks. `job`, unless NULL, marks
   the file as the work of one job. */
PetscErrorCode CoterieBundleWrite(MPI_Comm comm, const CoterieBundle *bundle, CoterieStoredKind kind, const char job[],
                                  const char path[], bool replace);
PetscErrorCode CoterieBundleRead(MPI_Comm comm, const char path[], CoterieStoredKind kind, CoterieBundle *bundle);
