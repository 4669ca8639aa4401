/* Writing an HDF5 file from all ranks at once. It appears whole or not at all.

   Functions are collective unless they say otherwise. One that fails has removed the file. Groups are made as their
   members are named. */
#pragma once

#include "core/text.h"
#include "io/hdf5/transfer.h"
#include "io/write/output.h"

typedef struct {
  MPI_Comm      comm;
  CoterieOutput output;
  hid_t         id, dataset;
  bool          fixedStrings; /* for attributes; h5py reads them as bytes, but HDF5 guards them by a checksum */
  int64_t       size;         /* no less than the file needs so far */
  int           folder;       /* a descriptor, or -1 */
  int           error;        /* of this rank's transfers to the open dataset */
  CoterieBuffer attributes;   /* they wait for the commit */
  CoterieText   attributeText;
} CoterieH5Writer;

PetscErrorCode CoterieH5Create(MPI_Comm comm, const char path[], bool replace, CoterieH5Writer *file);
PetscErrorCode CoterieH5Commit(CoterieH5Writer *file);

/* A dataset that ranks fill with any number of blocks each. `width` is 0 for one dimension. Put is not collective. */
PetscErrorCode CoterieH5DatasetBegin(CoterieH5Writer *file, const char name[], hid_t type, int64_t rows, int64_t width);
void           CoterieH5DatasetPut(CoterieH5Writer *file, const CoterieH5Block *block);
PetscErrorCode CoterieH5DatasetEnd(CoterieH5Writer *file);

/* A dataset of `stored` values, made of each rank's rows in turn, which are of `type` in memory. */
PetscErrorCode CoterieH5WriteRows(CoterieH5Writer *file, const char name[], hid_t stored, hid_t type, int64_t rows,
                                  int64_t width, const void *values);

/* The offsets of a CSR array from 0, given where each of a rank's rows ends among its own entries. */
PetscErrorCode CoterieH5WriteOffsets(CoterieH5Writer *file, const char name[], int64_t rows, const int64_t ends[]);

/* A group of `bytes` and `offset`, as in Arrow's large strings. */
PetscErrorCode CoterieH5WriteText(CoterieH5Writer *file, const char name[], const CoterieText *text);

/* Gives an object a second name. */
PetscErrorCode CoterieH5Link(CoterieH5Writer *file, const char object[], const char name[]);

/* Logically collective. `type` is H5T_NATIVE_INT64, H5T_NATIVE_UINT64 or H5T_NATIVE_DOUBLE. */
PetscErrorCode CoterieH5SetNumber(CoterieH5Writer *file, const char object[], const char name[], hid_t type,
                                  const void *value);
PetscErrorCode CoterieH5SetText(CoterieH5Writer *file, const char object[], const char name[], const char text[]);
PetscErrorCode CoterieH5SetChecksum(CoterieH5Writer *file, const char object[], const char name[], uint64_t checksum);

static inline PetscErrorCode CoterieH5SetInteger(CoterieH5Writer *file, const char object[], const char name[],
                                                 int64_t value)
{
  return CoterieH5SetNumber(file, object, name, H5T_NATIVE_INT64, &value);
}

static inline PetscErrorCode CoterieH5SetReal(CoterieH5Writer *file, const char object[], const char name[],
                                              double value)
{
  return CoterieH5SetNumber(file, object, name, H5T_NATIVE_DOUBLE, &value);
}
