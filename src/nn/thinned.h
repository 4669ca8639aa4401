/* Products with a block x that ReLU and dropout have left mostly zeros, as in product.h. They skip the zeros, and keep
   a row of y in registers, so y is at most COTERIE_PANEL_WIDTH wide. They run only on the CPU. */
#pragma once

#include "nn/block.h"

/* y = x w */
void CoterieThinnedProduct(int64_t rows, int xWidth, int yWidth, const float x[], const float w[], float y[]);

/* From the gradient of y: adds to that of w, and sets that of x where x is not zero. The rest of it is left alone. */
void CoterieThinnedProductBack(int64_t rows, int xWidth, int yWidth, const float x[], const float w[],
                               const float yGradient[], float xGradient[], float wGradient[]);
