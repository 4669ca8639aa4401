/* Reading a caller's columns. Their items need not be aligned. */
#include "core/parse.h"
#include "graph/arrays.h"

#define WIDEN(Type)                                                                                                    \
  for (int64_t i = 0; i < count; i++) {                                                                                \
    Type value;                                                                                                        \
                                                                                                                       \
    memcpy(&value, values + i * stride, sizeof(value));                                                                \
    wide[i] = value;                                                                                                   \
  }

static void LoadIntegers(const CoterieColumn *column, int64_t first, int64_t count, int64_t wide[])
{
  const int64_t stride = column->stride;
  const char   *values = (const char *)column->values + first * stride;

  if (column->type == COTERIE_COLUMN_INT32) WIDEN(int32_t)
  else WIDEN(int64_t)
}

void CoterieColumnLoadReals(const CoterieColumn *column, int64_t first, int64_t count, double wide[])
{
  const int64_t stride = column->stride;
  const char   *values = (const char *)column->values + first * stride;

  if (column->type == COTERIE_COLUMN_FLOAT64) WIDEN(double)
  else if (column->type == COTERIE_COLUMN_FLOAT32) WIDEN(float)
  else if (column->type == COTERIE_COLUMN_INT32) WIDEN(int32_t)
  else if (column->type == COTERIE_COLUMN_INT64) WIDEN(int64_t)
  else WIDEN(uint64_t)
}

int64_t CoterieColumnInteger(const CoterieColumn *column, int64_t i)
{
  int64_t value;

  LoadIntegers(column, i, 1, &value);
  return value;
}

CoterieString CoterieColumnText(const CoterieColumn *column, int64_t i, char digits[COTERIE_INTEGER_TEXT])
{
  if (column->type == COTERIE_COLUMN_TEXT) {
    const int64_t start = i ? column->ends[i - 1] : 0;

    return (CoterieString){column->values ? (const char *)column->values + start : "", column->ends[i] - start};
  }
  const int64_t value = CoterieColumnInteger(column, i);
  if (column->type != COTERIE_COLUMN_UINT64) return CoterieIntegerString(value, digits);
  return (CoterieString){digits, snprintf(digits, COTERIE_INTEGER_TEXT, "%" PRIu64, (uint64_t)value)};
}

/* The row of each of `count` entries, from the `first` on. */
static void LoadRows(const CoterieColumn *offsets, int64_t first, int64_t count, int64_t rows[])
{
  int64_t row = 0;

  for (int64_t past = offsets->count - 1; past - row > 1;) {
    const int64_t middle = row + (past - row) / 2;

    if (CoterieColumnInteger(offsets, middle) <= first) row = middle;
    else past = middle;
  }
  for (int64_t i = 0; i < count; row++) {
    for (const int64_t end = PetscMin(CoterieColumnInteger(offsets, row + 1) - first, count); i < end; i++)
      rows[i] = row;
  }
}

static void DropZeros(CoterieEdgeBatch *batch)
{
  int64_t kept = 0;

  while (kept < batch->count && batch->weight[kept] != 0) kept++;
  for (int64_t e = kept; e < batch->count; e++) {
    batch->from[kept] = batch->from[e];
    batch->to[kept] = batch->to[e];
    batch->weight[kept] = batch->weight[e];
    kept += batch->weight[e] != 0;
  }
  batch->count = kept;
}

void CoterieEdgeBatchLoad(const CoterieEdgeArrays *edges, int64_t number, CoterieEdgeBatch *batch)
{
  const int64_t first = number * COTERIE_BATCH_EDGES;

  batch->count = PetscMin(edges->targets.count - first, COTERIE_BATCH_EDGES);
  if (edges->offsets.type) LoadRows(&edges->offsets, first, batch->count, batch->from);
  else LoadIntegers(&edges->sources, first, batch->count, batch->from);
  LoadIntegers(&edges->targets, first, batch->count, batch->to);
  if (edges->weights.type) CoterieColumnLoadReals(&edges->weights, first, batch->count, batch->weight);
  if (edges->weights.type && edges->isMatrix) DropZeros(batch);
}
