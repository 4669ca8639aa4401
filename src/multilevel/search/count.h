#pragma once

#include "multilevel/search/search.h"

/* Collective. A solution of exactly settings->k communities, made from another. They are connected wherever that number
   allows. */
PetscErrorCode CoterieFitCount(CoterieSearch *search, uint64_t seed, const CoterieSolution *solution,
                               CoterieSolution *fitted);
