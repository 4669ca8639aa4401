/* The edges of symmetric rows, a batch at a time. A loop over a batch has no branch on the length of a row, so its
   cache misses overlap, and threads that take batches in turn are not held up by a hub. */
#pragma once

#include "matrix/rows.h"

enum { COTERIE_BATCH_ENTRIES = 2048, COTERIE_BATCH_GRAIN = 16 };

typedef struct {
  CoterieLocal row, neighbor;
} CoterieEdge;

/* An edge between two own rows is listed once, in the later row. One to a ghost is listed by both ranks. */
typedef struct {
  int         count;
  CoterieEdge edge[COTERIE_BATCH_ENTRIES];
  uint16_t    entry[COTERIE_BATCH_ENTRIES]; /* counted from the batch's first, and only on request */
} CoterieEdgeBatch;

/* Not collective. The edges among the entries from `firstEntry`, which is a multiple of COTERIE_BATCH_ENTRIES. */
void CoterieRowsGetBatch(const CoterieRows *rows, int64_t firstEntry, bool withEntries, CoterieEdgeBatch *batch);

/* Moves the kept edges to the front, and returns how many they are. */
static inline int CoterieKeepEdges(int count, const bool kept[], CoterieEdge edge[])
{
  int next = 0;

  for (int b = 0; b < count; b++) {
    edge[next] = edge[b];
    next += kept[b];
  }
  return next;
}
