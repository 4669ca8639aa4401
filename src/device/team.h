/* A kernel's team of threads. See device/kernel.h. */
#pragma once

#include "core/atomic.h"

enum { COTERIE_WARP_LANES = 32, COTERIE_BLOCK_LANES = 256 };

typedef struct {
  int   lane, size;
  void *memory;
} CoterieTeam;
