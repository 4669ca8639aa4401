/* A trained model as named arrays, for --save-model and --model. All are collective. */
#pragma once

#include "methods/clusternet/state.h"

/* Keeps the model as its last score left it, in place of what the bundle held. */
PetscErrorCode CoterieClusterModelSave(CoterieClusterState *state, CoterieBundle *saved);

/* Fills in the design, the scaling and the factors, which a forward pass needs. Refuses a model of another kind, or for
   other features. */
PetscErrorCode CoterieClusterModelReadDesign(CoterieClusterState *state, CoterieBundle *saved);

/* Into a model opened with that design. */
PetscErrorCode CoterieClusterModelLoad(CoterieClusterState *state, CoterieBundle *saved);
