/* Local moving deals blocks of consecutive nodes to its sub-rounds. A block ends where the nodes and entries before it
   reach a multiple of a fixed cost, and a long row is a block by itself. So the blocks depend on the level alone, and
   hubs do not gather in one. A block may begin on one rank and end on a later one. */
#pragma once

#include "matrix/rows.h"
#include "multilevel/level/row.h"

enum { COTERIE_BLOCK_COST_OF_NODE = 8, COTERIE_LARGEST_BLOCK_COST = 1 << 14 };
enum { COTERIE_MOST_BLOCK_NODES = COTERIE_LARGEST_BLOCK_COST / COTERIE_BLOCK_COST_OF_NODE };

typedef struct {
  int64_t       count;
  CoterieLocal *start;         /* block b has the own nodes from start[b] up to start[b + 1] */
  PetscInt      firstPosition; /* where block 0 begins: here, or on an earlier rank. It may have no node here. */
  bool          lastGoesOn;    /* the last block is not known to end here */
} CoterieBlocks;

/* Collective. `entriesBefore` are those of the earlier ranks. The cost is rounded down to a power of two. */
PetscErrorCode CoterieBlocksCreate(const CoterieRows *rows, int64_t entriesBefore, double cost, CoterieBlocks *blocks);

static inline PetscInt CoterieBlockPosition(const CoterieRows *rows, const CoterieBlocks *blocks, int64_t block)
{
  return block ? rows->layout->rstart + blocks->start[block] : blocks->firstPosition;
}
