#pragma once

#include "core/bundle.h"
#include "graph/graph.h"

/* Not collective. Whether a checkpoint's state was written by an earlier release. */
bool CoterieLeidenStateIsOld(const CoterieBundle *state);

/* Collective. The best partition in such a state, as a label for each own node. `found` is false if it holds none. */
PetscErrorCode CoterieLeidenUpgradeState(CoterieGraph graph, const CoterieBundle *state, PetscInt labels[],
                                         bool *found);
