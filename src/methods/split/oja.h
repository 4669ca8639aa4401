#pragma once

#include "methods/split/block.h"

enum { COTERIE_OJA_NODE_BYTES = 3 * sizeof(double) + sizeof(float) };

typedef struct {
  bool    normalized; /* follow diag(k)^-1 B, whose eigenvalues lie within 2 of zero whatever the hubs, and not B */
  double  tolerance;
  int64_t steps;
  int64_t attempt; /* picks the random start */
} CoterieOjaSettings;

/* Collective. The signs that Oja's rule reaches from a random start. Traces the residual. */
PetscErrorCode CoterieOjaSigns(const CoterieBlock *block, const CoterieOjaSettings *settings, int8_t sign[],
                               CoterieEnding *ending);
