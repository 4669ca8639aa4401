/* The edges of symmetric rows, a batch at a time. A loop over a batch has no branch on the length of a row, so its
   cache misses overlap, and threads that take batches in turn are not held up by a hub. */
#pragma once

#include "matrix/rows.h"

enum { COTERIE_BATCH_ENTRIES = 2048, COTERIE_BATCH_GRAIN = 16 };

/* An edge between two own rows is listed once, in the later row. One to a ghost is listed by both ranks. */
typedef struct {
  int          count;
  int64_t      firstEntry;
  CoterieLocal row[COTERIE_BATCH_ENTRIES], neighbor[COTERIE_BATCH_ENTRIES];
  uint16_t     entry[COTERIE_BATCH_ENTRIES]; /* counted from the first */
} CoterieEdgeBatch;

/* Not collective. The edges among the entries from `firstEntry`, which is a multiple of COTERIE_BATCH_ENTRIES. */
void CoterieRowsGetBatch(const CoterieRows *rows, int64_t firstEntry, CoterieEdgeBatch *batch);

/* Copies edge `from` to the place `to`, to keep only some of the edges. */
static inline void CoterieEdgeBatchMove(CoterieEdgeBatch *batch, int from, int to)
{
  batch->row[to] = batch->row[from];
  batch->neighbor[to] = batch->neighbor[from];
  batch->entry[to] = batch->entry[from];
}
