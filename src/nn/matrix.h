/* Sparse matrices for the steps of nn/sweep.h, and their products with blocks. Nothing here is collective. */
#pragma once

#include "nn/sweep.h"

/* Sparse rows on the host that keep their memory from one epoch to the next. Zeroed, they are empty. */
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

/* A matrix of the host, where steps can read it. Zeroed, it is empty. */
typedef struct {
  CoterieSparse sparse;
  int64_t       entries, pieceLength; /* see CoteriePieces */
  CoterieBlock  mirror[5];
} CoterieMatrix;

/* On the CPU it borrows the arrays. */
PetscErrorCode CoterieMatrixSet(CoterieDevice device, CoterieSparse sparse, CoterieMatrix *matrix);
PetscErrorCode CoterieMatrixClear(CoterieMatrix *matrix);

/* The same for a matrix that has the rows and columns of `pattern`, and borrows them. Without values of its own, it
   takes those of the pattern too. */
PetscErrorCode CoterieMatrixSetLike(CoterieDevice device, const CoterieMatrix *pattern, const float value[],
                                    const float diagonal[], const float rowScale[], CoterieMatrix *matrix);

/* A product that the tiles of a later sweep compute, so that they go on with its rows while those are in cache. */
typedef struct {
  CoterieDeferred     deferred;
  int64_t             entries, pieceLength;
  CoterieEntryDropout dropped; /* optional */
  const CoterieCsr   *kept;    /* with dropout on the CPU, room for as many entries */
} CoteriePending;

static inline CoteriePending CoteriePendingProduct(const CoterieMatrix *matrix, int width, const float x[])
{
  return (CoteriePending){{matrix->sparse, width, .x = x}, matrix->entries, .pieceLength = matrix->pieceLength};
}

/* One whose rows are there already. */
static inline CoteriePending CoteriePendingRows(int width, const float rows[])
{
  return (CoteriePending){.deferred = {.width = width, .x = rows}};
}

/* A step: the tile's rows of the product, plus the bias unless that is NULL. */
void CoterieMultiply(const CoterieTile *tile, const CoteriePending *product, const float bias[], float rows[]);

/* A sweep of just that step. */
PetscErrorCode CoterieMultiplyAll(CoterieProcessor *processor, int64_t rows, const CoteriePending *product, float y[]);

/* For the GPU's half of a step that sums `width` values over each row's entries: makes room for the pieces' sums. */
PetscErrorCode CoteriePiecesReserve(const CoterieTile *tile, int64_t entries, int64_t length, int width,
                                    CoteriePieces *pieces, int64_t *count);
