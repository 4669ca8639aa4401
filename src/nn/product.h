/* Steps (nn/sweep.h) that multiply a tile's rows of x and y with a small w, which has a row for each column of x.
   Columns are counted without their padding, which the rows of w have too. */
#pragma once

#include "nn/sweep.h"

/* y = x w, or with `add` y += x w. */
void CoterieProduct(const CoterieTile *tile, int xColumns, int yColumns, const float x[], const float w[], bool add,
                    float y[]);

/* x = y w'.  */
void CoterieProductBack(const CoterieTile *tile, int xColumns, int yColumns, const float y[], const float w[],
                        float x[]);

/* Adds x' y to w. */
void CoterieProductAcross(const CoterieTile *tile, int xColumns, int yColumns, const float x[], const float y[],
                          float w[]);
