#pragma once

#include "core/base.h"

/* The weight from a node to one community. */
typedef struct {
  PetscInt label; /* -1 in a free place of a table */
  uint32_t
      cached; /* for local moving: the bits of the community's one total, or a neighbour that has them all, plus 1 */
  int64_t weight;
} CoterieLink;
