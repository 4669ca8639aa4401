/* The graph as the networks see it, on the CPU or on a GPU: its matrices, and their products with blocks. */
#pragma once

#include "dense/convolution.h"
#include "device/rows.h"
#include "nn/matrix.h"

typedef struct {
  CoterieGraph       graph;
  CoterieProcessor   processor;
  CoterieConvolution convolution; /* the matrix on the host, in the unit of its mean weight */

  /* These are where steps can read them. */
  CoterieMatrix   adjacency; /* without the diagonal */
  const PetscInt *position;  /* of each own node and ghost */

  PetscInt         *hostPosition;
  CoterieBlock      positionMirror;
  CoterieDeviceRows halo;
} CoterieDomain;

/* Collective. `device` is NULL for the CPU, and `width` is that of the widest layer. Borrows the graph. */
PetscErrorCode CoterieDomainOpen(CoterieGraph graph, CoterieDevice device, int width, CoterieDomain *domain);
PetscErrorCode CoterieDomainClose(CoterieDomain *domain);

/* Not collective. A block with a row for each own node, which can be convolved. */
PetscErrorCode CoterieDomainReserve(const CoterieDomain *domain, CoterieBlock *block, int width);

/* Collective. Fills in the ghosts' rows, behind the own nodes', of a block that has room for them. */
PetscErrorCode CoterieDomainUpdateGhosts(CoterieDomain *domain, int width, float x[]);

/* Collective. Makes ready a product with a matrix like the adjacency matrix, whose x is from CoterieDomainReserve(). It
   lasts until the next one, and while x does. It may be computed at once into `spill`, which may be x. */
PetscErrorCode CoterieDomainConvolve(CoterieDomain *domain, CoteriePending *product, float spill[]);

/* A-hat, or its transpose. With the columns' scale in its values, it needs no pass over a block to scale that. */
typedef struct {
  CoterieMatrix matrix;
  float        *columnScale, *value, *diagonal; /* on the host; NULL where the columns are not scaled */
} CoterieNormalized;

/* Collective. */
PetscErrorCode CoterieNormalizedOpen(CoterieDomain *domain, CoterieNormalization normalization, bool transposed,
                                     CoterieNormalized *normalized);
PetscErrorCode CoterieNormalizedClose(CoterieNormalized *normalized);
