/* What coterie's own HDF5 files have in common: a kind, a version and the nodes. All functions are collective. */
#pragma once

#include "io/hdf5/reader.h"
#include "io/hdf5/stored.h"
#include "io/hdf5/writer.h"

PetscErrorCode CoterieStoredCreate(MPI_Comm comm, const char path[], CoterieStoredKind kind, bool replace,
                                   CoterieH5Writer *file);

/* Refuses another kind of file, and a format that is newer than this release. */
PetscErrorCode CoterieStoredOpen(MPI_Comm comm, const char path[], CoterieStoredKind kind, CoterieH5Reader *file);

/* /nodes/id, and /nodes/name where there are names. */
PetscErrorCode CoterieStoredWriteNodes(CoterieH5Writer *file, CoterieGraph graph);

/* This rank's part of them. Refuses ids that are not in canonical order. */
PetscErrorCode CoterieStoredReadNodes(const CoterieH5Reader *file, PetscLayout layout, CoterieIds *ids, bool *hasNames,
                                      CoterieText *names);

/* Each array becomes the dataset `prefix` + its name. Under a prefix, as in a result, all indices are 64-bit. */
PetscErrorCode CoterieStoredWriteArrays(CoterieH5Writer *file, const char prefix[], const CoterieBundle *bundle);
