/* Shares a machine's GPUs out among the processes that want one, whether they are ranks of one communicator, of
   several, or of separate jobs. Nothing here is collective. */
#pragma once

#include "device/driver.h"

typedef struct {
  int device;
  int socket; /* holds the claim; -1 for none */
} CoterieDeviceClaim;

/* Takes a GPU with the fewest claims, and among those the first from `preferred` on. Returns NULL, or what went
   wrong. */
const char *CoterieDeviceClaimOne(const CoterieDriver *driver, int preferred, CoterieDeviceClaim *claim,
                                  CoterieDeviceFacts *facts);
void        CoterieDeviceClaimRelease(CoterieDeviceClaim *claim);
