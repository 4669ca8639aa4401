/* The losses of methods/nocd/loss.c on the GPU. The sum over non-edges is taken as one over all pairs, so the edges and
   the node itself take back their part. */
#include "methods/nocd/device/arguments.h"
#include "nn/device/lanes.h"

COTERIE_TEAM_KERNEL(CoterieFindEdgeSlopes, COTERIE_ROW_LANES, 0)
{
  const CoterieSparse *matrix = &a->adjacency;
  const int64_t begin = item * COTERIE_EDGE_RUN, end = PetscMin(begin + COTERIE_EDGE_RUN, matrix->offset[matrix->rows]);
  float *const  terms = a->terms + (matrix->rows + item) * COTERIE_EXACT_TERMS;
  int64_t       row = CoterieRunOf(matrix->rows, matrix->offset, begin);
  float         loss = 0, products = 0;

  /* All lanes find each product, and then each lane works out the slope of one of them. */
  for (int64_t first = begin; first < end; first += team.size) {
    const int64_t own = first + team.lane;
    float         product = 0;

    for (int64_t e = first; e < PetscMin(first + team.size, end); e++) {
      while (matrix->offset[row + 1] <= e) row++;
      const float dot =
          CoterieTeamDot(team, a->width, a->f + row * a->width, a->f + (int64_t)matrix->column[e] * a->width);
      if (e == own) product = dot;
    }
    if (own >= end) continue;
    const float weight = matrix->value ? matrix->value[own] : 1, present = -expm1f(-(product + a->background));

    a->slopes[own] = -a->edgeShare * weight * CoterieBoundedExp(-(product + a->background)) / present - a->gapShare;
    products += product;
    loss -= weight * logf(present);
  }
  loss = CoterieTeamSum(team, loss);
  products = CoterieTeamSum(team, products);
  if (team.lane) return;
  terms[COTERIE_EDGE_LOSS] = loss;
  terms[COTERIE_EDGE_PRODUCTS] = products;
}

COTERIE_TEAM_KERNEL(CoterieAddAllPairs, COTERIE_ROW_LANES, 0)
{
  const float *own = a->f + item * a->width;
  float *const gradient = a->gradient ? a->gradient + item * a->width : NULL;
  const float  square = CoterieTeamDot(team, a->width, own, own);

  for (int j = team.lane; gradient && j < a->width; j += team.size)
    gradient[j] = own[j] > 0 ? gradient[j] + a->gapShare * (a->columns[j] - own[j]) : 0;
  if (team.lane) return;
  a->terms[item * COTERIE_EXACT_TERMS + COTERIE_EDGE_LOSS] = 0;
  a->terms[item * COTERIE_EXACT_TERMS + COTERIE_EDGE_PRODUCTS] = square;
}

COTERIE_KERNEL(CoterieCompareWithLabels)
{
  a->square[item] = CoterieCompareRowWithLabels(a, item);
}
