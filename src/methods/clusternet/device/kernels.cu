#include "methods/clusternet/device/arguments.h"
#include "nn/device/lanes.h"

COTERIE_KERNEL(CoterieCrossEntropy)
{
  float *const row = a->shares + item * a->width;

  a->loss[item] = -logf(row[a->label[item]]);
  for (int c = 0; c < a->width; c++) row[c] = a->scale * (row[c] - (c == a->label[item]));
}

COTERIE_KERNEL(CoterieFinishShareGradient)
{
  const CoteriePlace place = CoteriePlaceOfQuad(item, a->width);
  CoterieQuad        gradient = COTERIE_LOAD(a->product + item * COTERIE_QUAD);

  for (int c = 0, j = place.column; c < COTERIE_QUAD; c++, j++) {
    gradient.value[c] = a->scale * (gradient.value[c] - a->degree[place.row] * a->expected[j]);
    if (a->agreeing) gradient.value[c] += a->agreeing[item * COTERIE_QUAD + c] + a->offset[j];
  }
  COTERIE_STORE(a->product, item) = gradient;
}
