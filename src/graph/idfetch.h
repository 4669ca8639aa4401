#pragma once

#include "graph/ids.h"

/* Collective. The ids at any positions, as a list of their own that the caller clears. */
PetscErrorCode CoterieIdsFetch(const CoterieIds *ids, PetscLayout layout, int64_t count, const PetscInt position[],
                               CoterieIds *fetched);
