/* The signal on the graph that a network takes as its input X, scaled: the node features or, without
   them, the adjacency matrix. */
#pragma once

#include "nn/domain.h"
#include "nn/hop.h"
#include "nn/parameter.h"
#include "nn/scaling.h"

typedef enum { COTERIE_SIGNAL_DENSE, COTERIE_SIGNAL_SPARSE, COTERIE_SIGNAL_ADJACENCY } CoterieSignalKind;

typedef struct {
  CoterieSignalKind kind;
  CoterieDomain    *domain;
  int64_t           columns;    /* of X, on all ranks */
  int64_t           weightRows; /* this rank's rows of a W that X multiplies, padding included */

  CoterieBlock  dense;
  CoterieMatrix matrix, transposed; /* X unless it is dense, and the transpose of sparse features once it is needed */
  CoterieCsr    hostRows, hostColumns;
  float        *rowScale; /* of the adjacency matrix, on the host */

  /* The last product. */
  CoterieRowDropout dropped;
  CoterieCsr        kept;                      /* see CoteriePending */
  CoterieHop       *hop;                       /* NULL unless it was for a list of nodes */
  CoterieCsr        listedRows, listedColumns; /* what dropout left of those nodes' sparse features */
  CoterieMatrix     listed;
} CoterieSignal;

/* Collective. `features` may be NULL. Borrows the domain. */
PetscErrorCode CoterieSignalOpen(CoterieDomain *domain, const CoterieFeatures *features, const CoterieScaling *scaling,
                                 CoterieSignal *input);

/* Not collective. Dense features of zeros, for the caller to fill in. */
PetscErrorCode CoterieSignalOpenDense(CoterieDomain *domain, int columns, CoterieSignal *input);
PetscErrorCode CoterieSignalClose(CoterieSignal *input);

/* Collective. y = dropout(X) w for the nodes. A list of nodes comes with a hop, from which the adjacency matrix takes
   its rows. Dense features take neither a list nor dropout here. Where X is the adjacency matrix, w can be convolved.
 */
PetscErrorCode CoterieSignalMultiply(CoterieSignal *input, CoterieNodes nodes, CoterieDropout dropout, CoterieHop *hop,
                                     int width, const float w[], float y[]);

/* Collective. For features: the transpose of the last product's X times y, summed over the ranks, in result->host. */
PetscErrorCode CoterieSignalMultiplyTransposed(CoterieSignal *input, int width, const float y[], CoterieBlock *result);

/* Collective. From the gradient of y in the last product to that of w; not for dense features. `work` has room for the
   first, can be convolved, and must last as long as the second. */
PetscErrorCode CoterieSignalMultiplyBack(CoterieSignal *input, const CoteriePending *yGradient, float work[],
                                         CoterieParameter *w);
