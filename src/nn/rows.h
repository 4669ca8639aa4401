/* Simple steps (nn/sweep.h) on a tile's rows of a block. */
#pragma once

#include "nn/sweep.h"

/* Adds the sums down the columns to `total`. On the CPU the terms may only have x and `factor`. */
void CoterieSumColumns(const CoterieTile *tile, int width, CoterieTerms terms, float total[]);

/* y = xFactor x + yFactor y. With a yFactor of 0, y is not read. */
void CoterieCombineRows(const CoterieTile *tile, int width, float xFactor, const float x[], float yFactor, float y[]);

/* Multiplies each row by its factor. */
void CoterieScaleRows(const CoterieTile *tile, int width, const float factor[], float x[]);

void CoterieAddBias(const CoterieTile *tile, int width, const float bias[], float x[]);
void CoterieRectify(const CoterieTile *tile, int width, float x[]);

/* Scales each row to unit length; a row of zeros stays. `inverseLength` may be NULL. */
void CoterieUnitRows(const CoterieTile *tile, int width, float z[], float inverseLength[]);
void CoterieUnitRowsBack(const CoterieTile *tile, int width, const float z[], const float inverseLength[],
                         float gradient[]);

/* y becomes the softmax of `sharpness` times the first k values of x + bias, and 0 in the other columns. On the way
   back, the bias is added to the gradient first. The bias may be NULL, and y may be x. */
void CoterieSoftmax(const CoterieTile *tile, int k, float sharpness, const float x[], const float bias[], float y[]);
void CoterieSoftmaxBack(const CoterieTile *tile, int k, float sharpness, const float softmax[], const float bias[],
                        float gradient[]);
