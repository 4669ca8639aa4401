/* A trained model as named arrays, for --save-model and --model. All are collective. */
#pragma once

#include "methods/clusternet/model.h"

/* Keeps the weights and means.centres, in place of what the bundle held. */
PetscErrorCode CoterieClusterModelSave(CoterieClusterModel *model, const CoterieScaling *scaling, CoterieBundle *saved);

/* Fills in all of the design that a forward pass needs. Refuses a model of another kind, or for other features. */
PetscErrorCode CoterieClusterModelReadDesign(MPI_Comm comm, CoterieBundle *saved, int64_t features,
                                             CoterieClusterDesign *design, CoterieScaling *scaling);

/* Into a model opened with that design. */
PetscErrorCode CoterieClusterModelLoad(CoterieClusterModel *model, CoterieBundle *saved);
