/* Features reduced to a few factors, each weighed by how much neighbours share it.

   A truncated SVD takes the features to uncorrelated columns of equal variance. Those are turned into the directions in
   which neighbours correlate most (the maximum autocorrelation factors of Switzer and Green 1984). A direction in which
   they correlate no more than unrelated features would is left out of the smoothing. So the graph decides what the
   features say of it, whatever their units. The map from features to factors is affine, and serves other graphs too. */
#pragma once

#include "nn/signal.h"

/* Zeroed, there are none. */
typedef struct {
  int64_t      features;
  int          count;
  CoterieBlock projection;    /* a row for each feature, which gives a node's own factors */
  CoterieBlock shift, weight; /* the second's diagonal weighs them again, for smoothing */
  double       kept;          /* the share of its own factors that a node keeps when they are smoothed */

  /* What the fit found. */
  double strength;  /* the length of the vector of the factors' correlations between neighbours, less chance */
  bool   standsOut; /* the features vary far more in some directions than in most */
} CoterieFactors;

/* All are collective. `scaled` holds the features, as CoterieSignalOpen() has scaled them. Where neighbours share
   nothing, the factors are the principal components, and `strength` is 0. */
PetscErrorCode CoterieFactorsFit(CoterieSignal *scaled, const CoterieFeatures *features, int count, uint64_t seed,
                                 CoterieFactors *factors);
PetscErrorCode CoterieFactorsClear(CoterieFactors *factors);

/* When loading, `features` and `count` must be set. */
PetscErrorCode CoterieFactorsArchive(CoterieDevice device, CoterieFactors *factors, CoterieArchive *archive);

/* Opens `own` with each node's factors, in rows of length CoterieFactorsLength(). `smoothed` gets them weighed again
   and smoothed over the graph, in rows of unit length. */
PetscErrorCode CoterieFactorsApply(const CoterieFactors *factors, CoterieSignal *scaled,
                                   const CoterieFeatures *features, CoterieSignal *own, CoterieBlock *smoothed);

/* Values of about 1 suit a network's first weights. */
static inline double CoterieFactorsLength(const CoterieFactors *factors)
{
  return sqrt(factors->count);
}
