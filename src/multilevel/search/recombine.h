#pragma once

#include "multilevel/search/search.h"

/* Collective. Makes a child of a few of the search's solutions, which takes the worst one's place if it is better. */
PetscErrorCode CoterieRecombine(CoterieSearch *search, uint64_t seed);
