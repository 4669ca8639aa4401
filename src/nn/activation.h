/* What lies between two graph convolutions, in as few passes as it allows: bias, ReLU, batch norm and dropout.
   Batch norm has no learned scale, and takes its statistics from the rows given, on all ranks. */
#pragma once

#include "nn/dropout.h"

typedef struct {
  MPI_Comm       comm;
  int            width;
  bool           batchNorm;
  bool           reuseStatistics; /* of the last pass; there is then no way back */
  CoterieNodes   nodes;
  CoterieDropout dropout;

  double      allRows;
  float       mean[COTERIE_MOST_COLUMNS], inverseDeviation[COTERIE_MOST_COLUMNS];
  float       gradientMean[COTERIE_MOST_COLUMNS], gradientSlope[COTERIE_MOST_COLUMNS]; /* the slope is against x */
  CoterieSums sums, products;                                                          /* of the sweep in hand */
} CoterieActivation;

/* Each way starts with this, and goes by tiles: x and the gradient hold a tile's rows. Batch norm needs two sweeps,
   with a collective step between them. */
void CoterieActivationBegin(CoterieActivation *layer);

/* Replaces x by what the way back needs. Without batch norm that is the result. */
void           CoterieActivationRectify(CoterieActivation *layer, CoterieTile tile, const float bias[], float x[]);
PetscErrorCode CoterieActivationShareStatistics(CoterieActivation *layer);
void           CoterieActivationNormalize(const CoterieActivation *layer, CoterieTile tile, const float x[], float y[]);

/* Turns the gradient of the result into that of x. Without batch norm the first does it all. */
void           CoterieActivationBack(CoterieActivation *layer, CoterieTile tile, const float x[], float gradient[]);
PetscErrorCode CoterieActivationShareTrend(CoterieActivation *layer);
void CoterieActivationRemoveTrend(CoterieActivation *layer, CoterieTile tile, const float x[], float gradient[]);

/* Collective. After the way back, this rank's share. */
PetscErrorCode CoterieActivationGetBiasGradient(CoterieActivation *layer, float gradient[]);

/* Not collective. Copies the nodes' rows from a block of all own nodes, with dropout. */
void CoterieDropRows(CoterieNodes nodes, CoterieDropout dropout, int width, const float all[], float rows[]);

/* Not collective. */
void CoterieAddBias(int64_t rows, int width, const float bias[], float x[]);
