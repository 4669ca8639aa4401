/* k-means that starts from merged centres. A sample of the nodes is cut into several times K clusters, and those are
   merged by Ward's criterion. That finds small clusters beside large ones, where many tries of k-means++ do not.

   Both functions are collective. `points` has a row of unit length for each own node. */
#pragma once

#include "nn/domain.h"

/* Labels from 0 to k - 1. */
PetscErrorCode CoterieMergedMeans(CoterieDomain *domain, CoterieBlock *points, int columns, int k, uint64_t seed,
                                  PetscInt labels[]);

/* The K, up to `most`, whose merged clusters stand apart best among the points and have the most modularity. */
PetscErrorCode CoterieChooseMerged(CoterieDomain *domain, CoterieBlock *points, int columns, int most,
                                   double resolution, uint64_t seed, int *k);
