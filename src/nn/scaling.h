/* How node features are scaled before a network takes them. Columns come in any units, and where one outweighs the
   rest, or all nodes share a large offset, every node gets much the same embedding and training collapses. */
#pragma once

#include "graph/features.h"
#include "graph/graph.h"

/* What becomes 1 in each row. Saved models hold these numbers. */
typedef enum { COTERIE_SCALE_MAX, COTERIE_SCALE_LENGTH, COTERIE_SCALE_SUM, COTERIE_SCALE_NONE } CoterieRowScaling;

/* A value x becomes (x - shift) factor, and then its row is scaled. A row of zeros stands for no row, and stays. */
typedef struct {
  CoterieRowScaling rows;
  double           *shift, *factor; /* for each column; NULL to leave the columns alone */
} CoterieScaling;

typedef struct {
  int64_t        count;
  const int32_t *column; /* NULL for 0, 1, ... */
  const float   *value;  /* NULL for ones */
} CoterieRowValues;

/* Not collective. A row without a value that is not zero has no values. */
CoterieRowValues CoterieFeatureRow(const CoterieFeatures *features, int64_t node);
int64_t          CoterieCountNonzeros(CoterieRowValues row);
double           CoterieRowFactor(CoterieRowValues row, CoterieRowScaling scaling);

/* Whether the features are so narrow, or so full, that they go through BLAS. The second is collective. */
bool           CoterieCountsAsDense(double nodes, double width, double nonzeros);
PetscErrorCode CoterieFeaturesAreDense(CoterieGraph graph, const CoterieFeatures *features, bool *dense);

/* Collective. Gives the columns of dense features mean 0 and deviation 1, and then leaves their rows alone. Those of
   sparse features keep their zeros, and get a largest magnitude of 1. */
PetscErrorCode CoterieScalingFitColumns(CoterieScaling *scaling, CoterieGraph graph, const CoterieFeatures *features);

/* Collective. For features that an SVD will reduce to `rank` columns. Where most values are 0, as with counts of words,
   a column weighs more the rarer it is (TF-IDF), and rows get unit length. Other columns lose their mean. */
PetscErrorCode CoterieScalingFitForSvd(CoterieScaling *scaling, CoterieGraph graph, const CoterieFeatures *features,
                                       int rank);

/* Not collective. */
PetscErrorCode CoterieScalingReserve(CoterieScaling *scaling, int64_t columns);
PetscErrorCode CoterieScalingClear(CoterieScaling *scaling);
