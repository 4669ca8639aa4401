#pragma once

#include "core/base.h"

/* A row that contraction adds to a coarse node's. */
typedef struct {
  int64_t      firstEntry;
  CoterieLocal length, row;
} CoterieMember;
