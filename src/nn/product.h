/* Products of dense blocks on one rank. Nothing here is collective. */
#pragma once

#include "nn/block.h"

/* For a tall x (rows x xWidth) and y (rows x yWidth), and a small w (xWidth x yWidth). */
void CoterieProduct(int64_t rows, int xWidth, int yWidth, const float x[], const float w[], bool add, float y[]);
void CoterieProductBack(int64_t rows, int xWidth, int yWidth, const float y[], const float w[], float x[]);   /* y w' */
void CoterieProductAcross(int64_t rows, int xWidth, int yWidth, const float x[], const float y[], float w[]); /* x' y */
