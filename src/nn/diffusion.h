/* Smoothing a block over the graph: Z <- kept Z0 + (1 - kept) A-hat Z, again and again from Z = Z0. With a share kept,
   it tends to personalised PageRank, and a node never loses all of its own values (Gasteiger et al. 2019). */
#pragma once

#include "nn/domain.h"

typedef struct {
  CoterieNormalization normalization;
  int                  steps;
  double               kept;
} CoterieDiffusion;

/* Collective. In place, for a block from CoterieDomainReserve(). */
PetscErrorCode CoterieDiffuse(CoterieDomain *domain, CoterieDiffusion diffusion, int width, CoterieBlock *z);
