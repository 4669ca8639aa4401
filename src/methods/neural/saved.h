/* What the saved models of ClusterNet and NOCD have in common. All functions are collective. */
#pragma once

#include "nn/gcn.h"
#include "partition/partition.h"

typedef struct {
  const char *name;
  int64_t    *value;
} CoterieModelField;

/* Saves or loads a model's version, under the name METHOD_version, and then its other whole numbers. Refuses a model of
   another method, or of a version above `latest`. */
PetscErrorCode CoterieArchiveModelFields(CoterieArchive *archive, const char method[], int64_t latest, int64_t *version,
                                         int count, const CoterieModelField fields[]);

/* Refuses a model whose description is not `sound`, or that was trained on another number of features. */
PetscErrorCode CoterieCheckModel(MPI_Comm comm, bool sound, int64_t trainedFeatures, int64_t features);

static inline bool CoterieIsLayerWidth(int64_t columns)
{
  return columns >= 1 && columns <= COTERIE_MOST_COLUMNS;
}

/* The scaling of the features' columns. Loading makes room for it. */
PetscErrorCode CoterieArchiveColumnScaling(CoterieArchive *archive, int64_t features, CoterieScaling *scaling);

/* The network's weights and biases. */
PetscErrorCode CoterieArchiveWeights(CoterieArchive *archive, CoterieGcn *gcn);

/* Puts the arrays of a saved model, whose shapes are settled, into a checkpoint or takes them from it. */
PetscErrorCode CoterieArchiveKeptModel(CoterieArchive *archive, const CoterieBundle *model);

/* Records that a saved model gave the partition, at this loss. Refuses a loss that is not finite. */
PetscErrorCode CoterieNoteAppliedModel(CoteriePartition partition, double loss);
