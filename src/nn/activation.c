#include "nn/activation.h"

#define VARIANCE_FLOOR 1e-5

COTERIE_INLINED uint64_t RowKey(const CoterieDropout *dropout, const CoterieNodes *nodes, int64_t row)
{
  return CoterieDropoutKey(dropout, nodes->first + CoterieNodeAt(nodes, row));
}

COTERIE_VECTORIZED static void RectifyAndDrop(const CoterieActivation *layer, const float bias[], float x[])
{
  const CoterieDropout dropout = layer->dropout;
  const int            width = layer->width;

  for (int64_t i = 0; i < layer->nodes.count; i++, x += width) {
    const uint64_t key = RowKey(&dropout, &layer->nodes, i);

    for (int j = 0; j < width; j += COTERIE_LANES) {
      CoterieVector v = COTERIE_AT(x + j) + COTERIE_AT(bias + j);

      CoterieDropoutApply(&dropout, key, j, &v);
      COTERIE_AT(x + j) = COTERIE_RELU(v);
    }
  }
}

/* A value that was dropped is zero, like one that was rectified. */
COTERIE_VECTORIZED static void RectifyAndDropBack(const CoterieActivation *layer, const float x[], float gradient[],
                                                  CoterieSums *sums)
{
  const int   width = layer->width;
  const float scale = layer->dropout.scale;

  for (int64_t i = 0; i < layer->nodes.count; i++, x += width, gradient += width) {
    for (int j = 0; j < width; j += COTERIE_LANES) {
      const CoterieVector g = COTERIE_WHERE(COTERIE_AT(x + j) > 0, scale * COTERIE_AT(gradient + j));

      COTERIE_AT(gradient + j) = g;
      COTERIE_AT(sums->recent + j) += g;
    }
    CoterieSumsCarry(sums, i, layer->nodes.count);
  }
}

COTERIE_VECTORIZED static void RectifyAndMeasure(const CoterieActivation *layer, const float bias[], float x[],
                                                 CoterieSums *sums, CoterieSums *squares)
{
  const int width = layer->width;

  for (int64_t i = 0; i < layer->nodes.count; i++, x += width) {
    for (int j = 0; j < width; j += COTERIE_LANES) {
      const CoterieVector biased = COTERIE_AT(x + j) + COTERIE_AT(bias + j), v = COTERIE_RELU(biased);

      COTERIE_AT(x + j) = v;
      COTERIE_AT(sums->recent + j) += v;
      COTERIE_AT(squares->recent + j) += v * v;
    }
    CoterieSumsCarry(sums, i, layer->nodes.count);
    CoterieSumsCarry(squares, i, layer->nodes.count);
  }
}

COTERIE_VECTORIZED static void NormalizeAndDrop(const CoterieActivation *layer, const float x[], float y[])
{
  const CoterieDropout dropout = layer->dropout;
  const int            width = layer->width;

  for (int64_t i = 0; i < layer->nodes.count; i++, x += width, y += width) {
    const uint64_t key = RowKey(&dropout, &layer->nodes, i);

    for (int j = 0; j < width; j += COTERIE_LANES) {
      CoterieVector v = (COTERIE_AT(x + j) - COTERIE_AT(layer->mean + j)) * COTERIE_AT(layer->inverseDeviation + j);

      CoterieDropoutApply(&dropout, key, j, &v);
      COTERIE_AT(y + j) = v;
    }
  }
}

COTERIE_VECTORIZED static void DropBackAndMeasure(const CoterieActivation *layer, const float x[], float gradient[],
                                                  CoterieSums *sums, CoterieSums *products)
{
  const CoterieDropout dropout = layer->dropout;
  const int            width = layer->width;

  for (int64_t i = 0; i < layer->nodes.count; i++, x += width, gradient += width) {
    const uint64_t key = RowKey(&dropout, &layer->nodes, i);

    for (int j = 0; j < width; j += COTERIE_LANES) {
      CoterieVector g = COTERIE_AT(gradient + j);

      CoterieDropoutApply(&dropout, key, j, &g);
      COTERIE_AT(gradient + j) = g;
      COTERIE_AT(sums->recent + j) += g;
      COTERIE_AT(products->recent + j) += g * (COTERIE_AT(x + j) - COTERIE_AT(layer->mean + j));
    }
    CoterieSumsCarry(sums, i, layer->nodes.count);
    CoterieSumsCarry(products, i, layer->nodes.count);
  }
}

/* The gradient loses its mean, and its slope against x. */
COTERIE_VECTORIZED static void NormalizeAndRectifyBack(const CoterieActivation *layer, const float mean[],
                                                       const float slope[], const float x[], float gradient[],
                                                       CoterieSums *sums)
{
  const int width = layer->width;

  for (int64_t i = 0; i < layer->nodes.count; i++, x += width, gradient += width) {
    for (int j = 0; j < width; j += COTERIE_LANES) {
      const CoterieVector v = COTERIE_AT(x + j);
      const CoterieVector trend = COTERIE_AT(mean + j) + COTERIE_AT(slope + j) * (v - COTERIE_AT(layer->mean + j));
      const CoterieVector g =
          COTERIE_WHERE(v > 0, (COTERIE_AT(gradient + j) - trend) * COTERIE_AT(layer->inverseDeviation + j));

      COTERIE_AT(gradient + j) = g;
      COTERIE_AT(sums->recent + j) += g;
    }
    CoterieSumsCarry(sums, i, layer->nodes.count);
  }
}

static PetscErrorCode SetStatistics(CoterieActivation *layer, CoterieSums *sums, CoterieSums *squares)
{
  PetscFunctionBegin;
  PetscCall(CoterieSumsShare(layer->comm, sums, squares));
  layer->allRows = layer->nodes.count;
  PetscCall(CoterieAllreduce(layer->comm, &layer->allRows, 1, MPI_DOUBLE, MPI_SUM));
  layer->allRows = fmax(layer->allRows, 1); /* a graph of self-loops has no pairs to draw */
  for (int j = 0; j < layer->width; j++) {
    const double mean = sums->total[j] / layer->allRows, variance = squares->total[j] / layer->allRows - mean * mean;

    layer->mean[j] = (float)mean;
    layer->inverseDeviation[j] = (float)(1 / sqrt(fabs(variance) + VARIANCE_FLOOR));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieActivationForward(CoterieActivation *layer, const float bias[], float x[], float y[])
{
  CoterieSums sums, squares;

  PetscFunctionBegin;
  if (!layer->batchNorm) {
    RectifyAndDrop(layer, bias, x);
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  CoterieSumsOpen(&sums, layer->width);
  CoterieSumsOpen(&squares, layer->width);
  RectifyAndMeasure(layer, bias, x, &sums, &squares);
  if (!layer->reuseStatistics) PetscCall(SetStatistics(layer, &sums, &squares));
  NormalizeAndDrop(layer, x, y);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieActivationBackward(const CoterieActivation *layer, const float x[], float gradient[],
                                         float biasGradient[])
{
  CoterieSums sums, products;
  float       mean[COTERIE_MOST_COLUMNS], slope[COTERIE_MOST_COLUMNS];

  PetscFunctionBegin;
  CoterieSumsOpen(&sums, layer->width);
  if (layer->batchNorm) {
    CoterieSumsOpen(&products, layer->width);
    DropBackAndMeasure(layer, x, gradient, &sums, &products);
    PetscCall(CoterieSumsShare(layer->comm, &sums, &products));
    for (int j = 0; j < layer->width; j++) {
      mean[j] = (float)(sums.total[j] / layer->allRows);
      slope[j] = (float)(products.total[j] / layer->allRows * layer->inverseDeviation[j] * layer->inverseDeviation[j]);
    }
    CoterieSumsOpen(&sums, layer->width);
    NormalizeAndRectifyBack(layer, mean, slope, x, gradient, &sums);
  } else RectifyAndDropBack(layer, x, gradient, &sums);
  for (int j = 0; j < layer->width; j++) biasGradient[j] = (float)sums.total[j];
  PetscFunctionReturn(PETSC_SUCCESS);
}

COTERIE_VECTORIZED void CoterieDropRows(CoterieNodes nodes, CoterieDropout dropout, int width, const float all[],
                                        float rows[])
{
  for (int64_t i = 0; i < nodes.count; i++, rows += width) {
    const uint64_t key = RowKey(&dropout, &nodes, i);
    const float   *row = all + (int64_t)CoterieNodeAt(&nodes, i) * width;

    for (int j = 0; j < width; j += COTERIE_LANES) {
      CoterieVector v = COTERIE_AT(row + j);

      CoterieDropoutApply(&dropout, key, j, &v);
      COTERIE_AT(rows + j) = v;
    }
  }
}

COTERIE_VECTORIZED void CoterieAddBias(int64_t rows, int width, const float bias[], float x[])
{
  for (int64_t i = 0; i < rows; i++, x += width) {
    for (int j = 0; j < width; j += COTERIE_LANES) COTERIE_AT(x + j) += COTERIE_AT(bias + j);
  }
}
