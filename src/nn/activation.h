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

  /* Left by the forward pass. */
  double allRows;
  float  mean[COTERIE_MOST_COLUMNS], inverseDeviation[COTERIE_MOST_COLUMNS];
} CoterieActivation;

/* Collective. Replaces x by what the backward pass needs. Without batch norm that is the result, and y is unused. */
PetscErrorCode CoterieActivationForward(CoterieActivation *layer, const float bias[], float x[], float y[]);

/* Collective. Turns the gradient of the result into that of x, and gives this rank's share of the bias's. */
PetscErrorCode CoterieActivationBackward(const CoterieActivation *layer, const float x[], float gradient[],
                                         float biasGradient[]);

/* Not collective. Copies the nodes' rows from a block of all own nodes, with dropout. */
void CoterieDropRows(CoterieNodes nodes, CoterieDropout dropout, int width, const float all[], float rows[]);

/* Not collective. */
void CoterieAddBias(int64_t rows, int width, const float bias[], float x[]);
