/* The steps of the network in shares.h. Each is the tile function of a sweep (nn/sweep.h) over the rows of the batch,
   and takes a CoterieShareWork. */
#pragma once

#include "methods/nocd/device/arguments.h"
#include "nn/matrix.h"

typedef struct {
  CoterieShareArrays   arrays;
  const CoterieMatrix *adjacency; /* whose rows the links follow */
} CoterieShareWork;

CoterieTileFunction CoterieSharesFirstLayer, CoterieSharesSecondLayer, CoterieSharesFindStrengths;

/* Its total is the terms of the loss. It leaves the gradient of the edges' terms in F in logitGradient. */
CoterieTileFunction CoterieSharesSumLoss;

/* The total of each is the gradient of that layer's parameter. */
CoterieTileFunction CoterieSharesSecondLayerBack, CoterieSharesFirstLayerBack;

/* Zeroes gatheredGradient. */
CoterieTileFunction CoterieSharesForgetGradient;

/* For sweeps of up to `rows` rows, arrays.partial needs this many copies of a layer's parameter. */
int64_t CoterieSharesPartialRows(CoterieDevice device, int64_t rows, int hidden);
