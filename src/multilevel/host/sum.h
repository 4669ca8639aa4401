/* The CPU's inner loop of contraction. */
#pragma once

#include "multilevel/level/members.h"

/* The entries that members point into. Their columns are coarse positions already, or local numbers that `coarse`
   turns into those. */
typedef struct {
  int64_t             count;
  const PetscInt     *column, *coarse;
  const CoterieLocal *neighbor;
  int                 weightSize;
  const void         *weight;
} CoterieFineEntries;

/* Not collective. Appends to `rows` one for each group, among `labels` coarse nodes. The weight of a row to itself is
   taken off its boundary, if it has one. */
PetscErrorCode CoterieSumRows(const CoterieFineEntries *entries, PetscInt labels, const CoterieMembers *members,
                              CoterieCoarseRows *rows);
