/* The Bernoulli-Poisson model of NOCD, in which an edge uv exists with probability 1 - exp(-F_u . F_v), and its
   balanced loss: half the sum of a mean over the edges and a mean over the non-edges. */
#pragma once

#include "nn/gcn.h"
#include "nn/pairs.h"

typedef struct {
  CoterieGcn   gcn; /* after a pass, its output is F */
  CoteriePairs pairs;
  double       background;        /* added to each product, so that an edge between strangers has a finite loss */
  double       totalWeight;       /* of the entries, in the convolution's unit */
  CoterieBlock gradient, columns; /* the second has the sums of F's columns */
  CoterieBlock slopes, terms, endMirror, labelMirror[2];
  int64_t      slopesEach; /* on the CPU, `slopes` has this many for each thread */
} CoterieAffiliations;

/* All are collective. A `batchSize` of 0 trains on the exact loss. */
PetscErrorCode CoterieAffiliationsOpen(CoterieSignal *input, CoterieGcnDesign design, int64_t batchSize, uint64_t seed,
                                       CoterieAffiliations *model);
PetscErrorCode CoterieAffiliationsClose(CoterieAffiliations *model);

/* The exact loss, without dropout. */
PetscErrorCode CoterieAffiliationsCheck(CoterieAffiliations *model, double *loss);

/* The same for an F that puts each node in the community of its label and, unless `second` is NULL or has -1 for it, in
   that one too. Each community has the strength that is best for it alone. That F takes the place of the output. */
PetscErrorCode CoterieAffiliationsCheckLabels(CoterieAffiliations *model, const PetscInt labels[],
                                              const PetscInt second[], double *loss);

/* A step's loss, and its gradient in the network's parameters. */
PetscErrorCode CoterieAffiliationsGradient(CoterieAffiliations *model, int64_t step, double *loss);

/* The same for the squared distance from an F with those memberships. */
PetscErrorCode CoterieAffiliationsFit(CoterieAffiliations *model, const PetscInt labels[], const PetscInt second[],
                                      int64_t step, double *loss);
