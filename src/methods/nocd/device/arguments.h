/* The arguments of NOCD's own kernels, which the CPU's half of each step takes too. */
#pragma once

#include "methods/nocd/layout.h"
#include "nn/device/arguments.h"

/* The sums that the exact loss is made of. */
enum { COTERIE_EDGE_LOSS, COTERIE_EDGE_PRODUCTS, COTERIE_EXACT_TERMS };

/* A team takes this many consecutive entries, whichever rows they lie in, so that a hub holds nothing up. */
enum { COTERIE_EDGE_RUN = 16 };

typedef struct {
  CoterieSparse adjacency;
  int           width;
  const float  *f, *columns;                     /* the second has the sums of F's columns */
  float         background, edgeShare, gapShare; /* the shares are those of one entry in the gradient */
  float        *slopes;                          /* of the loss in each entry's product */
  float        *terms;                           /* for each node, and then for each run of entries */
  float        *gradient;                        /* optional */
} CoterieExactArrays;

typedef CoterieExactArrays CoterieFindEdgeSlopes; /* runs of entries */
typedef CoterieExactArrays CoterieAddAllPairs;    /* nodes */

/* Rows. Without `list`, a row's node is its number. */
typedef struct {
  int                 width;
  const CoterieLocal *list;
  const PetscInt     *label, *second;
  float               strength, scale;
  float              *error, *square;
} CoterieCompareWithLabels;

/* Turns a row of the output into the gradient of its squared distance from the labels, and returns that distance. */
COTERIE_PORTABLE COTERIE_INLINED float CoterieCompareRowWithLabels(const CoterieCompareWithLabels *a, int64_t row)
{
  const int64_t node = a->list ? a->list[row] : row;
  const bool    inTwo = a->second && a->second[node] >= 0;
  const float   each = inTwo ? a->strength / sqrtf(2) : a->strength;
  float *const  error = a->error + row * a->width;
  float         square = 0;

  error[a->label[node]] -= each;
  if (inTwo) error[a->second[node]] -= each;
  for (int j = 0; j < a->width; j++) {
    square += error[j] * error[j];
    error[j] *= a->scale;
  }
  return square;
}

/* The nodes of a pass with few candidates: runs of `length` own nodes, which start `step` apart. The first run may
   start before node 0, and the last may end after node n - 1. A sweep has a row for each place in them. */
typedef struct {
  int64_t start, length, step, rows, n;
} CoterieRuns;

/* The node in a row, or -1. */
COTERIE_PORTABLE COTERIE_INLINED int64_t CoterieRunsNode(const CoterieRuns *runs, int64_t row)
{
  const int64_t node =
      runs->start + (runs->length == runs->step ? row : row / runs->length * runs->step + row % runs->length);

  return node >= 0 && node < runs->n ? node : -1;
}

/* Most are the members of CoterieCandidates and CoterieShares of the same names. */
typedef struct {
  CoterieRuns                 batch;
  const int64_t              *offset, *heldOut;
  const CoterieCandidateEdge *link;
  const float                *degree, *seenDegree, *input, *prior;
  float *logit, *gathered, *share, *scale, *logitGradient, *firstShare, *strength, *gatheredGradient;

  int          hidden;
  const float *weight[COTERIE_SHARE_LAYERS];
  float        edgeShare, squareShare; /* of those two terms of the loss in its gradient */

  /* For the GPU alone. */
  CoteriePieces pieces;
  const float  *values;  /* that are being gathered */
  float        *terms;   /* of the loss, for each row */
  int           layer;   /* whose gradient is being summed */
  int64_t       stripes; /* of the rows */
  float        *partial; /* that gradient over each stripe */
} CoterieShareArrays;

/* The values of a piece's sum in the loss: the gradient in each lane, and then two terms. */
enum { COTERIE_PIECE_LOSS = COTERIE_LANES, COTERIE_PIECE_WEIGHT, COTERIE_PIECE_VALUES };

/* The rows of the batch. */
typedef CoterieShareArrays CoterieFirstLayer, CoterieSecondLayer, CoterieFindStrengths, CoterieSumShareLoss,
    CoterieSecondLayerBack, CoterieFirstLayerBack, CoterieForgetGradient;
typedef CoterieShareArrays CoterieGatherPieces, CoterieSumLossPieces; /* pieces */
typedef CoterieShareArrays CoterieSumLayerGradient;                   /* the hidden units of each stripe */
