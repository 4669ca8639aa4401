/* One list of a thing's arrays serves both to save it and to load it. */
#pragma once

#include "core/bundle.h"
#include "nn/block.h"

typedef struct {
  MPI_Comm       comm;
  CoterieBundle *bundle;
  bool           loading;
} CoterieArchive;

/* Not collective. False only for an array that the state being loaded lacks, as one of an earlier release may. */
static inline bool CoterieArchiveHas(const CoterieArchive *archive, const char name[])
{
  return !archive->loading || CoterieBundleFind(archive->bundle, name);
}

/* Collective. */
static inline PetscErrorCode CoterieArchiveArray(CoterieArchive *archive, const char name[], CoterieType type,
                                                 CoterieSpread spread, int64_t rows, int64_t width, void *values)
{
  if (archive->loading) return CoterieBundleGet(archive->comm, archive->bundle, name, type, rows, width, values);
  return CoterieBundleAppend(archive->bundle, name, type, spread, rows, width, values);
}

/* Collective. One number that all ranks share. */
static inline PetscErrorCode CoterieArchiveNumber(CoterieArchive *archive, const char name[], CoterieType type,
                                                  void *value)
{
  return CoterieArchiveArray(archive, name, type, COTERIE_REPLICATED, 1, 0, value);
}

/* Collective. A block as it lies, with its padding. */
PetscErrorCode CoterieArchiveBlock(CoterieArchive *archive, const char name[], CoterieSpread spread, int64_t rows,
                                   int width, CoterieBlock *block);

/* Collective. A small matrix in the host's memory, without its padding, as a saved model has them. */
PetscErrorCode CoterieArchiveMatrix(CoterieArchive *archive, const char name[], int64_t rows, int columns,
                                    float padded[]);
