/* One step back from what a minibatch needs: a few sparse rows over any nodes of the graph, and the exchange that
   brings those nodes' values to this rank and takes their gradients home. The host draws the rows, and a processor
   multiplies. */
#pragma once

#include "core/exchange.h"
#include "graph/graph.h"
#include "nn/dropout.h"
#include "nn/matrix.h"

/* Zeroed, it is ready for CoterieHopBegin(). */
typedef struct {
  /* The caller fills in the matrix's offsets and values, and each entry's node in `position`. */
  CoterieCsr matrix;
  int64_t   *position;

  /* The own nodes that any rank's rows use. They are the matrix's first columns; other ranks' nodes follow. */
  CoterieNodes sources;

  CoterieGraph      graph;
  CoterieProcessor *processor;
  CoterieExchange   exchange;
  CoterieCsr        transposed;
  CoterieMatrix     forward, backward;
  CoterieBuffer     positions, sourceList, foreign, requests, nodeColumns, sentList;
  CoterieBlock      columns, sent, sourceMirror, sentMirror, receivedMirror;
} CoterieHop;

/* Collective. Makes room for the rows. */
PetscErrorCode CoterieHopBegin(CoterieHop *hop, CoterieProcessor *processor, CoterieGraph graph, CoterieLocal rows,
                               int64_t mostEntries);

/* Collective. Finds the sources, once the rows are filled in. */
PetscErrorCode CoterieHopConnect(CoterieHop *hop);

/* Collective. Prepares matrix x, where x has a row for each source or, with `allNodes`, for each own node. It lasts
   until the hop is used again, and while x does. */
PetscErrorCode CoterieHopForward(CoterieHop *hop, int width, const float x[], bool allNodes, CoteriePending *product);

/* Collective. The transposed product, with a row for each source, in the hop's own memory. */
PetscErrorCode CoterieHopBackward(CoterieHop *hop, int width, const float y[], float *x[]);

/* Collective. */
PetscErrorCode CoterieHopClear(CoterieHop *hop);

/* How rows of the adjacency matrix become those of a hop. */
typedef struct {
  const float   *value, *diagonal;       /* for each entry and own node; NULL for ones and for zeros */
  const float   *rowScale, *columnScale; /* the second has the ghosts too; NULL for ones */
  CoterieDropout dropout;
  int64_t        fanout; /* the most neighbours to draw for a node, scaled up to stand for all; 0 takes all */
  uint64_t       seed;
} CoterieSampling;

/* Collective. Begins, fills in and connects a hop with a row for each of the nodes. */
PetscErrorCode CoterieHopSample(CoterieHop *hop, CoterieProcessor *processor, CoterieGraph graph, CoterieNodes nodes,
                                const CoterieSampling *sampling);
