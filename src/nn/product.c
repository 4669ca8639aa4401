/* BLAS zeroes and packs a whole operand before it multiplies, so rows go to it in tiles that stay in cache from the
   one to the other. Where x is a single vector wide, as with 8 communities or fewer, that packing would cost more than
   the product, and plain loops keep the vector in registers instead. */
#include "nn/product.h"

#include "nn/lanes.h"

#include <cblas.h>

enum { TILE_ROWS = 256, NARROW_TILE_ROWS = 64 };

COTERIE_VECTORIZED static void NarrowProduct(int64_t rows, int64_t width, const float *restrict x, const float w[],
                                             bool add, float *restrict y)
{
  for (int64_t i = 0; i < rows; i++, x += COTERIE_LANES, y += width) {
    for (int64_t j = 0; j < width; j += COTERIE_LANES) {
      CoterieVector sum = add ? COTERIE_AT(y + j) : (CoterieVector){0};

#pragma GCC unroll 8
      for (int c = 0; c < COTERIE_LANES; c++) sum += x[c] * COTERIE_AT(w + c * width + j);
      COTERIE_AT(y + j) = sum;
    }
  }
}

COTERIE_VECTORIZED static void NarrowProductBack(int64_t rows, int64_t width, const float y[], const float w[],
                                                 float x[])
{
  for (int64_t i = 0; i < rows; i++, x += COTERIE_LANES, y += width) {
    CoterieVector sum[COTERIE_LANES] = {{0}};

    for (int64_t j = 0; j < width; j += COTERIE_LANES) {
#pragma GCC unroll 8
      for (int c = 0; c < COTERIE_LANES; c++) sum[c] += COTERIE_AT(y + j) * COTERIE_AT(w + c * width + j);
    }
    CoterieLanesSumEach(sum);
    COTERIE_AT(x) = sum[0];
  }
}

COTERIE_VECTORIZED static void NarrowProductAcross(int64_t rows, int64_t width, const float x[], const float y[],
                                                   float w[])
{
  for (int64_t first = 0; first < rows; first += NARROW_TILE_ROWS) {
    for (int64_t j = 0; j < width; j += COTERIE_LANES) {
      CoterieVector sum[COTERIE_LANES] = {{0}};

      for (int64_t i = first; i < PetscMin(first + NARROW_TILE_ROWS, rows); i++) {
#pragma GCC unroll 8
        for (int c = 0; c < COTERIE_LANES; c++) sum[c] += x[i * COTERIE_LANES + c] * COTERIE_AT(y + i * width + j);
      }
#pragma GCC unroll 8
      for (int c = 0; c < COTERIE_LANES; c++) COTERIE_AT(w + c * width + j) += sum[c];
    }
  }
}

void CoterieProduct(int64_t rows, int xWidth, int yWidth, const float x[], const float w[], bool add, float y[])
{
  if (xWidth == COTERIE_LANES) NarrowProduct(rows, yWidth, x, w, add, y);
  else {
    for (int64_t i = 0; i < rows; i += TILE_ROWS)
      cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, PetscMin(TILE_ROWS, rows - i), yWidth, xWidth, 1,
                  x + i * xWidth, xWidth, w, yWidth, add, y + i * yWidth, yWidth);
  }
}

void CoterieProductBack(int64_t rows, int xWidth, int yWidth, const float y[], const float w[], float x[])
{
  if (xWidth == COTERIE_LANES) NarrowProductBack(rows, yWidth, y, w, x);
  else {
    for (int64_t i = 0; i < rows; i += TILE_ROWS)
      cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, PetscMin(TILE_ROWS, rows - i), xWidth, yWidth, 1,
                  y + i * yWidth, yWidth, w, yWidth, 0, x + i * xWidth, xWidth);
  }
}

void CoterieProductAcross(int64_t rows, int xWidth, int yWidth, const float x[], const float y[], float w[])
{
  memset(w, 0, (size_t)xWidth * yWidth * sizeof(float));
  if (xWidth == COTERIE_LANES) NarrowProductAcross(rows, yWidth, x, y, w);
  else {
    for (int64_t i = 0; i < rows; i += TILE_ROWS)
      cblas_sgemm(CblasRowMajor, CblasTrans, CblasNoTrans, xWidth, yWidth, PetscMin(TILE_ROWS, rows - i), 1,
                  x + i * xWidth, xWidth, y + i * yWidth, yWidth, 1, w, yWidth);
  }
}
