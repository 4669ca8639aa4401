/* A block: one connected group of nodes with the edges inside it, on the ranks that are to split it.

   Weights and degrees are integers (CoterieGraphIntegerWeight), so cuts and volumes are exact on any rank count.
   Collective here means on the block's communicator, which may hold a single rank. */
#pragma once

#include "core/buffer.h"
#include "graph/graph.h"

/* How the work on a block ended. A run reports the last of these that any block met. */
typedef enum { COTERIE_SETTLED, COTERIE_TWO_CYCLE, COTERIE_STEP_LIMIT, COTERIE_INTERRUPTED } CoterieEnding;

typedef struct {
  MPI_Comm     comm;
  CoterieLocal n, ghostCount;
  PetscInt     first, size; /* in the graph's order, this rank has the block's nodes from `first`, of `size` */

  const int64_t      *offset;
  const CoterieLocal *neighbor;
  const double       *weight; /* as in the graph; NULL when all are 1 */
  int64_t             unit;   /* the weight 1 as an integer, which it need not be beside a fractional self-loop */
  const int64_t      *degree; /* in the whole graph */
  int64_t             volume; /* the sum of the block's degrees */

  PetscSF         halo; /* NULL on a single rank, and then the next two are unused */
  PetscLayout     layout;
  const PetscInt *ghost;

  CoterieGraph   graph;
  int64_t        graphVolume; /* 2m */
  double         penalty;     /* resolution / 2m */
  uint64_t       seed;
  CoterieBuffer *trace; /* of double, for the one block whose steps are recorded; else NULL */
} CoterieBlock;

/* A block in two sides: 0 for the nodes of sign -1, and 1 for +1. */
typedef struct {
  int64_t weight; /* between the sides */
  int64_t volume[2], nodes[2];
} CoterieCut;

static inline int64_t CoterieBlockWeight(const CoterieBlock *block, int64_t entry)
{
  return block->weight ? CoterieGraphIntegerWeight(block->graph, block->weight[entry]) : block->unit;
}

/* The part of a node's degree that goes to other nodes of the block. */
static inline int64_t CoterieBlockInnerDegree(const CoterieBlock *block, CoterieLocal node)
{
  int64_t sum = 0;

  if (!block->weight) return block->unit * (block->offset[node + 1] - block->offset[node]);
  for (int64_t e = block->offset[node]; e < block->offset[node + 1]; e++) sum += CoterieBlockWeight(block, e);
  return sum;
}

/* Whether a exceeds b by more than rounding can explain, so that a tie never counts as a gain. */
static inline bool CoterieClearlyAbove(double a, double b)
{
  return a - b > 0x1p-48 * fabs(b);
}

/* m times the change in modularity. */
static inline double CoterieCutGain(const CoterieCut *cut, double penalty)
{
  return penalty * (double)cut->volume[0] * (double)cut->volume[1] - (double)cut->weight;
}

static inline bool CoterieCutPays(const CoterieCut *cut, double penalty)
{
  return CoterieClearlyAbove(penalty * (double)cut->volume[0] * (double)cut->volume[1], (double)cut->weight);
}

/* Collective. Fills the ghosts' part of an array of n + ghostCount items. */
PetscErrorCode CoterieBlockUpdateGhosts(const CoterieBlock *block, MPI_Datatype item, void *values);

/* Collective. Measures the cut that the own nodes' signs make; `sign` has room for the ghosts. `field`, unless NULL,
   receives each own node's weighted sum of its neighbours' signs. */
PetscErrorCode CoterieBlockMeasure(const CoterieBlock *block, int8_t sign[], int64_t field[], CoterieCut *cut);

/* Collective. Gives the sign -1 to the `count` nodes that would each lose least by standing alone. */
PetscErrorCode CoterieBlockPeel(const CoterieBlock *block, int64_t count, int8_t sign[]);

/* Collective. Call after each step of an iteration: reports progress, and sets `ending` when `limit` steps are done
   or the run is asked to stop. */
PetscErrorCode CoterieBlockStep(const CoterieBlock *block, int64_t step, int64_t limit, CoterieEnding *ending);

/* Not collective. Adds a value to the trace, if this block has one. */
PetscErrorCode CoterieBlockTrace(const CoterieBlock *block, double value);
