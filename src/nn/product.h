/* Products of dense blocks on one rank. Nothing here is collective. */
#pragma once

#include "nn/block.h"

/* For a tall x and y, and a small w with a row for each column of x. Columns are counted without their padding, which
   the rows of w have too. */
void CoterieProduct(int64_t rows, int xColumns, int yColumns, const float x[], const float w[], bool add, float y[]);

/* x = y w'.  */
void CoterieProductBack(int64_t rows, int xColumns, int yColumns, const float y[], const float w[], float x[]);

/* Adds x' y to w. */
void CoterieProductAcross(int64_t rows, int xColumns, int yColumns, const float x[], const float y[], float w[]);
