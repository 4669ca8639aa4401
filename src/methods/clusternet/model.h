/* ClusterNet's network and loss: embed the nodes, cluster them by soft k-means, and score the shares r by their
   expected modularity, tr(r' B r) / 2m, and by their agreement with the features. The loss is the negative of both. */
#pragma once

#include "nn/gcn.h"
#include "nn/kmeans.h"

typedef struct {
  CoterieGcnDesign gcn;
  int              k;
  bool             direct; /* the GCN's k outputs give the shares, with no k-means: the GCN-e2e baseline */
  double           sharpness, resolution;

  /* Unless NULL, the embedding that the GCN's output is added to. Points then go to the nearest centre. */
  const CoterieBlock *base;

  /* The factor of the agreement, which is the sum of squares of the input's dense rows that lies between the
     communities, for each node. */
  double agreementWeight;
} CoterieClusterDesign;

typedef struct {
  CoterieClusterDesign design;
  CoterieGcn           gcn; /* after a pass, its output is the embedding, in rows of unit length */
  CoterieKMeans        means;
  int                  shareWidth;
  CoterieBlock         shares, shareGradient, embeddingGradient, inverseLength;
  CoterieBlock         degree, loops; /* in the convolution's unit */
  CoterieMatrix        adjacency;     /* with the loops */

  /* Of the last score. `slopes` has rows of what the loss's gradient is made of; see model.c. */
  const CoterieBlock *centres; /* that the shares are in */
  double              modularity, agreement;
  CoterieBlock        slopes, scratch;
} CoterieClusterModel;

/* All are collective. */
PetscErrorCode CoterieClusterModelOpen(CoterieSignal *input, const CoterieClusterDesign *design, uint64_t seed,
                                       CoterieClusterModel *model);
PetscErrorCode CoterieClusterModelClose(CoterieClusterModel *model);

PetscErrorCode CoterieClusterModelEmbed(CoterieClusterModel *model, int64_t step);

/* From the embedding and means.centres to the shares and their loss. k-means takes `steps` steps, of which only the
   last passes a gradient. With none, the shares are those in the centres as they are. */
PetscErrorCode CoterieClusterModelScore(CoterieClusterModel *model, int steps, double *loss);

/* From that loss to the gradient of the network's parameters. */
PetscErrorCode CoterieClusterModelBackward(CoterieClusterModel *model);

/* From the embedding to the cross-entropy of the labels, and its gradient, with means.centres held constant. Steps must
   be able to read the labels. */
PetscErrorCode CoterieClusterModelFit(CoterieClusterModel *model, const PetscInt labels[], double *loss);
