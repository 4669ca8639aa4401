/* The multilevel engine, as other methods use it. */
#pragma once

#include "methods/method.h"

/* Collective. Labels for the own nodes, numbered from the largest community down, at the default effort; `k` is 0 for
   as many as pay. With `improve`, starts from the labels given (-1 for none) and does not lower their modularity.
   Without, the k communities need not be connected, so that a few isolated nodes cannot use them up. */
PetscErrorCode CoterieLeidenLabels(CoterieGraph graph, PetscInt k, double resolution, uint64_t seed, bool improve,
                                   PetscInt labels[], PetscInt *count);
