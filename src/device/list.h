/* Records of one size that kernels append to, and that go to the host and back. The memory is kept from one use to the
   next. Nothing here is collective. */
#pragma once

#include "core/buffer.h"
#include "device/arguments.h"
#include "device/device.h"

typedef struct {
  CoterieArena     arena;
  size_t           recordBytes;
  int64_t          capacity, expected; /* the second is how many the next download will fetch unasked */
  CoterieListHead *head;
  void            *records; /* right behind the head */
} CoterieDeviceList;

static inline CoterieDeviceList CoterieDeviceListOf(CoterieDevice device, size_t recordBytes)
{
  return (CoterieDeviceList){.arena.device = device, .recordBytes = recordBytes};
}

/* A list that has to grow moves, and becomes empty. */
PetscErrorCode CoterieDeviceListReserve(CoterieDeviceList *list, int64_t capacity);
PetscErrorCode CoterieDeviceListClear(CoterieDeviceList *list);

/* Zeroes the head. */
PetscErrorCode CoterieDeviceListEmpty(CoterieDeviceList *list);

/* It takes one copy, unless the list is much longer than the last time. */
PetscErrorCode CoterieDeviceListDownload(CoterieDeviceList *list, CoterieListHead *head, CoterieBuffer *records);

/* Replaces the records, and not the head. */
PetscErrorCode CoterieDeviceListUpload(CoterieDeviceList *list, const CoterieBuffer *records);
