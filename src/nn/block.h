/* Row-major float32 blocks and sparse rows that keep their memory from one epoch to the next. A block's width is a
   whole number of vectors, and its spare columns hold zeros. Nothing here is collective. */
#pragma once

#include "core/buffer.h"
#include "dense/aligned.h"
#include "nn/lanes.h"

static inline int CoteriePadded(int64_t columns)
{
  return (int)((columns + COTERIE_LANES - 1) / COTERIE_LANES * COTERIE_LANES);
}

/* A pass takes a few rows at a time through all its steps, so that they come from memory once:

     for (CoterieTile tile = {0}; CoterieTileNext(&tile, rows);) ... */
enum { COTERIE_TILE_ROWS = 256 };

typedef struct {
  int64_t first, count;
} CoterieTile;

static inline bool CoterieTileNext(CoterieTile *tile, int64_t rows)
{
  tile->first += tile->count;
  tile->count = PetscMin(rows - tile->first, COTERIE_TILE_ROWS);
  return tile->count > 0;
}

/* The leading `columns` of each row, from a block of one width to one of another. Narrowing may be done in place. */
void CoterieCopyColumns(int64_t rows, int columns, const float from[], int fromWidth, float to[], int toWidth);

/* Adds the rows to sums of their width. */
void CoterieColumnSums(int64_t rows, const float x[], CoterieSums *sums);

/* Multiplies each row by its factor. */
void CoterieScaleRows(int64_t rows, int width, const float factor[], float x[]);

/* The first of a row's largest values. */
int CoterieLargestColumn(int columns, const float row[]);

/* Zeroed, it is empty. */
typedef struct {
  CoterieLocal  rows, columns;
  int64_t      *offset;
  int32_t      *column;
  float        *value;
  CoterieBuffer offsets, columnNumbers, values;
} CoterieCsr;

/* Makes room, with one entry to spare, and sets offset[0]. */
PetscErrorCode CoterieCsrReserve(CoterieCsr *csr, CoterieLocal rows, CoterieLocal columns, int64_t entries);
PetscErrorCode CoterieCsrTranspose(const CoterieCsr *csr, CoterieCsr *transposed);
PetscErrorCode CoterieCsrClear(CoterieCsr *csr);

static inline CoterieSparse CoterieCsrView(const CoterieCsr *csr)
{
  return (CoterieSparse){
      .rows = csr->rows, .columns = csr->columns, .offset = csr->offset, .column = csr->column, .value = csr->value};
}

static inline void CoterieCsrMultiply(const CoterieCsr *csr, int width, const float x[], float y[])
{
  const CoterieSparse a = CoterieCsrView(csr);

  CoterieSparseMultiply(&a, width, x, y);
}
