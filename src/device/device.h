/* A rank's GPU: its memory and its kernels. The host never follows a pointer to the device, nor a kernel one to the
   host. Only opening and measuring are collective, and any later failure is one rank's alone. */
#pragma once

#include "core/base.h"
#include "device/driver.h"

typedef struct CoterieDevice *CoterieDevice;

/* Collective. Each rank takes the GPU that the fewest of this machine's coterie processes are using, among those that
   it can see. Refuses if any rank finds none, or lacks the dense products that it is to `multiply` with. */
PetscErrorCode CoterieDeviceOpen(MPI_Comm comm, bool multiplies, CoterieDevice *device);
PetscErrorCode CoterieDeviceClose(CoterieDevice *device);

/* All that follows is called between these two, which leave the thread's current GPU as they found it. They do nothing
   for NULL. */
PetscErrorCode CoterieDeviceEnter(CoterieDevice device);
PetscErrorCode CoterieDeviceLeave(CoterieDevice device);

typedef struct {
  double bytes;   /* this rank's part of its GPU's free memory */
  int    sharers; /* the ranks on that GPU */
} CoterieDeviceRoom;

/* Collective. */
PetscErrorCode CoterieDeviceMeasure(CoterieDevice device, CoterieDeviceRoom *room);

/* Arrays on the device that are freed together. Set `device`, and zero the rest. */
typedef struct {
  CoterieDevice device;
  int           count;
  void         *block[32];
} CoterieArena;

PetscErrorCode CoterieArenaReserveBytes(CoterieArena *arena, size_t bytes, void *pointer);
PetscErrorCode CoterieArenaAllocateBytes(CoterieArena *arena, size_t bytes, void *pointer);
PetscErrorCode CoterieArenaCopyBytes(CoterieArena *arena, size_t bytes, const void *host, void *pointer);
PetscErrorCode CoterieArenaClear(CoterieArena *arena);

/* A new array of anything, one of zeros, and a new copy of an array on the host, which for NULL is NULL. */
#define CoterieArenaReserve(arena, count, pointer)                                                                     \
  CoterieArenaReserveBytes(arena, (size_t)(count) * sizeof(**(pointer)), pointer)
#define CoterieArenaAllocate(arena, count, pointer)                                                                    \
  CoterieArenaAllocateBytes(arena, (size_t)(count) * sizeof(**(pointer)), pointer)
#define CoterieArenaCopy(arena, count, host, pointer)                                                                  \
  CoterieArenaCopyBytes(arena, (size_t)(count) * sizeof(**(pointer)), host, pointer)

PetscErrorCode CoterieDeviceFill(CoterieDevice device, void *block, int byte, size_t bytes);

/* Copies go through pinned memory. Only one to the host waits for the device. */
PetscErrorCode CoterieDeviceCopy(CoterieDevice device, CoterieCopyDirection direction, void *to, const void *from,
                                 size_t bytes);

#define CoterieUpload(device, to, from, count)                                                                         \
  CoterieDeviceCopy(device, COTERIE_TO_DEVICE, to, from, (size_t)(count) * sizeof(*(to)))
#define CoterieDownload(device, to, from, count)                                                                       \
  CoterieDeviceCopy(device, COTERIE_TO_HOST, to, from, (size_t)(count) * sizeof(*(to)))

PetscErrorCode CoterieDeviceLaunch(CoterieDevice device, const char kernel[], int64_t items, const void *arguments,
                                   size_t bytes);

/* Runs a kernel (device/kernel.h) for `items` items. Its arguments follow, as a struct or in braces. */
#define CoterieLaunch(device, Kernel, items, ...)                                                                      \
  CoterieDeviceLaunch(device, #Kernel, items, (const Kernel[]){__VA_ARGS__}, sizeof(Kernel))

/* As in device/driver.h, but any size may be 0. */
PetscErrorCode CoterieDeviceMultiply(CoterieDevice device, CoterieDenseProduct product);
PetscErrorCode CoterieDeviceScan(CoterieDevice device, int64_t count, int64_t values[]);
PetscErrorCode CoterieDeviceSumByKey(CoterieDevice device, int64_t count, int bits, uint64_t keys[], int64_t values[],
                                     int64_t *distinct);
