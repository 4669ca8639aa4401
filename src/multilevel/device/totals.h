/* The totals of core/totals.h, with their table on the device. */
#pragma once

#include "core/totals.h"
#include "device/list.h"

typedef struct {
  CoterieArena       arena;
  CoterieTotalsTable table;
  CoterieTotalsPost  post;
  CoterieDeviceList  sent, received; /* the post's records */
  int64_t            mostProxies;
} CoterieDeviceTotals;

/* Collective. Between two droppings of the proxies, this rank may meet up to `mostMet` labels. */
PetscErrorCode CoterieDeviceTotalsOpen(CoterieDevice device, MPI_Comm comm, PetscInt labels, int width, int64_t mostMet,
                                       CoterieDeviceTotals *totals);
PetscErrorCode CoterieDeviceTotalsClose(CoterieDeviceTotals *totals);

/* Collective. Reduces and broadcasts. */
PetscErrorCode CoterieDeviceTotalsShare(CoterieDeviceTotals *totals);

/* Not collective. The first comes after a sharing, and the second at any time. */
PetscErrorCode CoterieDeviceTotalsDropProxies(CoterieDeviceTotals *totals);
PetscErrorCode CoterieDeviceTotalsZero(CoterieDeviceTotals *totals);
