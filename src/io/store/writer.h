/* Writing one of coterie's files from all ranks at once. It appears whole or not at all.

   Datasets are queued and then written together, so a file costs a few collectives however many it has. A queued
   dataset borrows its values until the next flush. Groups are made as their members are named. Functions are
   logically collective unless they say otherwise, and one that fails has removed the file. */
#pragma once

#include "core/text.h"
#include "io/store/format.h"
#include "io/write/output.h"

typedef struct {
  MPI_Comm      comm;
  CoterieOutput output;
  int64_t       id;           /* HDF5's */
  bool          fixedStrings; /* for attributes; h5py reads them as bytes */
  int64_t       size;         /* no less than the file needs so far */
  int           folder;       /* a descriptor, or -1 */
  int           error;        /* an errno value that this rank has yet to share */
  CoterieBuffer queue;
  int64_t       blockCount; /* of all datasets so far */
  CoterieBuffer sums;       /* this rank's parts of the blocks' checksums */
  CoterieBuffer attributes; /* they wait for the commit */
  CoterieText   attributeText;
} CoterieStoreWriter;

/* Collective. */
PetscErrorCode CoterieStoreCreate(MPI_Comm comm, const char path[], CoterieStoredKind kind, int64_t version,
                                  bool replace, CoterieStoreWriter *file);
PetscErrorCode CoterieStoreFlush(CoterieStoreWriter *file);
PetscErrorCode CoterieStoreCommit(CoterieStoreWriter *file);

/* Computes this rank's values `first` to `first + count`, for a dataset that is not in memory as it is stored.
   Several threads call it at once. */
typedef void CoterieFillFunction(const void *context, int64_t first, int64_t count, void *values);

/* A dataset made of each rank's rows in turn. */
typedef struct {
  CoterieType          stored, type; /* in the file, and in memory */
  int64_t              rows, width;  /* the width is 0 for one dimension */
  const void          *values;       /* or the context of `fill` */
  CoterieFillFunction *fill;
} CoterieDataset;

PetscErrorCode CoterieStoreAdd(CoterieStoreWriter *file, const char name[], CoterieDataset dataset);

/* The same for values in memory, but signed integers are stored in 32 bits if all ranks' fit, and otherwise in 64.
   So are those of the three functions below. */
PetscErrorCode CoterieStoreAddNarrow(CoterieStoreWriter *file, const char name[], CoterieDataset dataset);

/* A plain list. */
PetscErrorCode CoterieStoreAddList(CoterieStoreWriter *file, const char name[], CoterieType type, int64_t count,
                                   const void *values);

/* A dataset with a row for each of `count` lists, of which this rank holds `length` items each. */
PetscErrorCode CoterieStoreAddLists(CoterieStoreWriter *file, const char name[], int count, int64_t length,
                                    PetscInt *const lists[]);

/* The offsets of a CSR array from 0, given where each of a rank's rows ends among its own entries. */
PetscErrorCode CoterieStoreAddOffsets(CoterieStoreWriter *file, const char name[], int64_t rows, const int64_t ends[]);

/* A group of `bytes` and `offset`, as in Arrow's large strings, whose offsets always have 64 bits. */
PetscErrorCode CoterieStoreAddText(CoterieStoreWriter *file, const char name[], const CoterieText *text);

/* Gives a flushed object a second name, unless the object is absent or the name is taken. */
void CoterieStoreLink(CoterieStoreWriter *file, const char object[], const char name[]);

PetscErrorCode CoterieStoreSetInteger(CoterieStoreWriter *file, const char object[], const char name[], int64_t value);
PetscErrorCode CoterieStoreSetReal(CoterieStoreWriter *file, const char object[], const char name[], double value);
PetscErrorCode CoterieStoreSetText(CoterieStoreWriter *file, const char object[], const char name[], const char text[]);
PetscErrorCode CoterieStoreSetChecksum(CoterieStoreWriter *file, const char object[], const char name[],
                                       uint64_t checksum);
