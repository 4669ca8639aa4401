/* BLAS packs a whole operand before it multiplies. Where x is a single vector wide, as with 8 communities or fewer,
   that would cost more than the product, and plain loops keep w, or the sums, in registers instead. */
#include "nn/product.h"

#include "dense/blas.h"

enum { NARROW_TILE_ROWS = 64 };

typedef enum { FORWARD, ADDING, BACK, ACROSS } Kind;

typedef struct {
  Kind         kind;
  int64_t      rows, width; /* of y */
  const float *first, *second;
  float       *result;
} Narrow;

COTERIE_INLINED void NarrowForward(Narrow p, const int columns)
{
  for (int64_t j = 0; j < p.width; j += COTERIE_LANES) {
    CoterieVector w[COTERIE_LANES];

#pragma GCC unroll 8
    for (int c = 0; c < columns; c++) w[c] = COTERIE_AT(p.second + c * p.width + j);
    for (int64_t i = 0; i < p.rows; i++) {
      CoterieVector sum = p.first[i * COTERIE_LANES] * w[0];

#pragma GCC unroll 8
      for (int c = 1; c < columns; c++) sum += p.first[i * COTERIE_LANES + c] * w[c];
      if (p.kind == ADDING) sum += COTERIE_AT(p.result + i * p.width + j);
      COTERIE_AT(p.result + i * p.width + j) = sum;
    }
  }
}

COTERIE_INLINED void NarrowBack(Narrow p, const int columns)
{
  for (int64_t i = 0; i < p.rows; i++) {
    CoterieVector sum[COTERIE_LANES] = {{0}};

    for (int64_t j = 0; j < p.width; j += COTERIE_LANES) {
#pragma GCC unroll 8
      for (int c = 0; c < columns; c++)
        sum[c] += COTERIE_AT(p.first + i * p.width + j) * COTERIE_AT(p.second + c * p.width + j);
    }
    CoterieLanesSumEach(sum);
    COTERIE_AT(p.result + i * COTERIE_LANES) = sum[0];
  }
}

COTERIE_INLINED void NarrowAcross(Narrow p, const int columns)
{
  for (int64_t j = 0; j < p.width; j += COTERIE_LANES) {
    CoterieVector sum[COTERIE_LANES] = {{0}};

    for (int64_t i = 0; i < p.rows; i++) {
#pragma GCC unroll 8
      for (int c = 0; c < columns; c++)
        sum[c] += p.first[i * COTERIE_LANES + c] * COTERIE_AT(p.second + i * p.width + j);
    }
#pragma GCC unroll 8
    for (int c = 0; c < columns; c++) COTERIE_AT(p.result + c * p.width + j) += sum[c];
  }
}

COTERIE_INLINED void NarrowTiles(Narrow all, const int columns)
{
  for (int64_t i = 0; i < all.rows; i += NARROW_TILE_ROWS) {
    const int64_t rows = PetscMin(all.rows - i, NARROW_TILE_ROWS), narrow = i * COTERIE_LANES, wide = i * all.width;

    if (all.kind == BACK)
      NarrowBack((Narrow){BACK, rows, all.width, all.first + wide, all.second, all.result + narrow}, columns);
    else if (all.kind == ACROSS)
      NarrowAcross((Narrow){ACROSS, rows, all.width, all.first + narrow, all.second + wide, all.result}, columns);
    else NarrowForward((Narrow){all.kind, rows, all.width, all.first + narrow, all.second, all.result + wide}, columns);
  }
}

/* A padding column is zeros, so one too many does no harm. */
COTERIE_VECTORIZED static void MultiplyNarrow(const Narrow *p, int columns)
{
  if (columns <= 2) NarrowTiles(*p, 2);
  else if (columns <= 4) NarrowTiles(*p, 4);
  else if (columns == 5) NarrowTiles(*p, 5);
  else if (columns == 6) NarrowTiles(*p, 6);
  else NarrowTiles(*p, COTERIE_LANES);
}

static void MultiplyOnDevice(const CoterieTile *tile, CoterieDenseProduct product)
{
  CoterieTileCall(tile, CoterieDeviceMultiply(tile->device, product));
}

/* BLAS would zero a result row by row, which is slower. */
static float *Zeroed(float x[], int64_t rows, int width)
{
  return memset(x, 0, rows * width * sizeof(float));
}

void CoterieProduct(const CoterieTile *tile, int xColumns, int yColumns, const float x[], const float w[], bool add,
                    float y[])
{
  const int rows = (int)tile->count, xWidth = CoteriePadded(xColumns), yWidth = CoteriePadded(yColumns);

  if (tile->device) MultiplyOnDevice(tile, (CoterieDenseProduct){rows, yWidth, xWidth, x, w, y, .adds = add});
  else if (xWidth == COTERIE_LANES) MultiplyNarrow(&(Narrow){add ? ADDING : FORWARD, rows, yWidth, x, w, y}, xColumns);
  else
    CoterieGemm(false, false, rows, yWidth, xColumns, x, xWidth, w, yWidth, add ? y : Zeroed(y, rows, yWidth), yWidth);
}

void CoterieProductBack(const CoterieTile *tile, int xColumns, int yColumns, const float y[], const float w[],
                        float x[])
{
  const int rows = (int)tile->count, xWidth = CoteriePadded(xColumns), yWidth = CoteriePadded(yColumns);

  if (tile->device) MultiplyOnDevice(tile, (CoterieDenseProduct){rows, xWidth, yWidth, y, w, x, .transposesB = true});
  else if (xWidth == COTERIE_LANES) MultiplyNarrow(&(Narrow){BACK, rows, yWidth, y, w, x}, xColumns);
  else CoterieGemm(false, true, rows, xWidth, yColumns, y, yWidth, w, yWidth, Zeroed(x, rows, xWidth), xWidth);
}

void CoterieProductAcross(const CoterieTile *tile, int xColumns, int yColumns, const float x[], const float y[],
                          float w[])
{
  const int rows = (int)tile->count, xWidth = CoteriePadded(xColumns), yWidth = CoteriePadded(yColumns);

  if (tile->device)
    MultiplyOnDevice(tile, (CoterieDenseProduct){xWidth, yWidth, rows, x, y, w, .transposesA = true, .adds = true});
  else if (xWidth == COTERIE_LANES) MultiplyNarrow(&(Narrow){ACROSS, rows, yWidth, x, y, w}, xColumns);
  else CoterieGemm(true, false, xColumns, yWidth, rows, x, xWidth, y, yWidth, w, yWidth);
}
