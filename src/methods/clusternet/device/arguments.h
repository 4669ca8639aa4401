/* The arguments of ClusterNet's own kernels. Beside each name stands what its items are. */
#pragma once

#include "core/base.h"

/* Rows: turns the shares into their logits' gradient. */
typedef struct {
  int             width;
  float          *shares;
  const PetscInt *label;
  float           scale;
  float          *loss; /* of each row */
} CoterieCrossEntropy;

/* Quads: turns A r into the loss's gradient in r, which is scale (A r - degree expected') + offset' + agreeing. */
typedef struct {
  int          width;
  float        scale;
  const float *degree, *expected, *offset;
  const float *agreeing; /* optional */
  float       *product;
} CoterieFinishShareGradient;
