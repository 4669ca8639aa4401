/* A copy of distributed rows on the device. Its halo is that of the rows on the host, through which all messages are
   staged, so any MPI will do. Items are whole 32-bit words. */
#pragma once

#include "device/list.h"
#include "matrix/rows.h"

typedef struct {
  CoterieArena        arena;
  CoterieRows        *host;
  const int64_t      *offset;
  const CoterieLocal *neighbor, *sent;
  CoterieDeviceList   packed; /* of words, for the halo */
  CoterieBuffer       fetched;
} CoterieDeviceRows;

/* Not collective. Borrows the rows. */
PetscErrorCode CoterieDeviceRowsOpen(CoterieDevice device, CoterieRows *host, CoterieDeviceRows *rows);
PetscErrorCode CoterieDeviceRowsClose(CoterieDeviceRows *rows);

/* Collective. As CoterieRowsUpdateGhosts(), for values on the device. */
PetscErrorCode CoterieDeviceUpdateGhosts(CoterieDeviceRows *rows, size_t itemSize, void *values);

/* For updates of only some rows' ghosts. Kernels may add to the sums in the list's head. */
typedef struct {
  CoterieDeviceRows *rows;
  size_t             itemSize;
  CoterieDeviceList  list, received;
  CoterieBuffer      records, listed;
} CoterieDeviceChanges;

/* Not collective. */
PetscErrorCode CoterieDeviceChangesOpen(CoterieDeviceRows *rows, size_t itemSize, CoterieDeviceChanges *changes);
PetscErrorCode CoterieDeviceChangesClose(CoterieDeviceChanges *changes);

/* Collective. As CoterieRowsUpdateChangedGhosts(), for the own rows that are flagged in `changed`, which it unflags.
   That and `values` are on the device. `staged` is on the host, and has room for the own rows' items. `sums` become
   those of all ranks' heads, which start again from 0. */
PetscErrorCode CoterieDeviceUpdateChangedGhosts(CoterieDeviceChanges *changes, void *values, uint8_t changed[],
                                                void *staged, int sumCount, int64_t sums[]);
