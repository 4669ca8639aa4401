/* What can be read from the input without training. Both functions are collective. */
#pragma once

#include "nn/signal.h"

/* A random projection of the input, convolved `layers` times, less its mean and in rows of unit length. It chooses the
   width, and reserves the block, which the host can read too. */
PetscErrorCode CoterieSmoothEmbedding(CoterieSignal *input, int layers, uint64_t seed, CoterieBlock *z, int *width);

/* Clusters the input after smoothing it over the graph, with no help from leiden. */
PetscErrorCode CoterieSmoothLabels(CoterieSignal *input, int k, double resolution, uint64_t seed, PetscInt labels[]);
