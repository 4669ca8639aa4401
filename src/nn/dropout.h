/* Dropout without a stored mask. Each node draws one random key a step, and a short hash of the key and the column
   decides each value, so the mask is the same on any rank count and the backward pass can work it out again. */
#pragma once

#include "core/random.h"
#include "nn/block.h"

/* The own nodes that a block's rows stand for. */
typedef struct {
  CoterieLocal        count;
  const CoterieLocal *list;  /* NULL for all of them, in order */
  PetscInt            first; /* the position of own node 0 */
} CoterieNodes;

static inline CoterieLocal CoterieNodeAt(const CoterieNodes *nodes, int64_t row)
{
  return nodes->list ? nodes->list[row] : (CoterieLocal)row;
}

/* For their positions only. */
static inline CoterieNodes CoterieNodesOfTile(CoterieNodes nodes, CoterieTile tile)
{
  if (nodes.list) return (CoterieNodes){(CoterieLocal)tile.count, nodes.list + tile.first, nodes.first};
  return (CoterieNodes){(CoterieLocal)tile.count, NULL, nodes.first + (PetscInt)tile.first};
}

typedef struct {
  uint64_t seed, step;
  uint32_t threshold; /* hashes below it are dropped; 0 for no dropout */
  float    scale;     /* of what is kept */
} CoterieDropout;

static inline CoterieDropout CoterieDropoutAt(double rate, uint64_t seed, uint64_t step)
{
  return (CoterieDropout){seed, step, (uint32_t)(rate * 0x1p32), (float)(1 / (1 - rate))};
}

COTERIE_INLINED uint64_t CoterieDropoutKey(const CoterieDropout *dropout, int64_t position)
{
  return dropout->threshold ? CoterieRandom(dropout->seed, position, dropout->step) : 0;
}

/* For one column or a vector of them, in place. */
#define COTERIE_DROPOUT_HASH(bits, key)                                                                                \
  ((bits) = ((bits) ^ (uint32_t)(key)) * 0x9E3779B1u,                                                                  \
   (bits) = ((bits) ^ (bits) >> 15 ^ (uint32_t)((key) >> 32)) * 0x85EBCA6Bu)

COTERIE_INLINED bool CoterieDropoutKeeps(uint32_t threshold, uint64_t key, uint32_t column)
{
  COTERIE_DROPOUT_HASH(column, key);
  return column >= threshold;
}

/* The vector holds a row's values from `column` on. */
COTERIE_INLINED void CoterieDropoutApply(const CoterieDropout *dropout, uint64_t key, int column, CoterieVector *x)
{
  CoterieBits bits = (CoterieBits)(COTERIE_LANE_NUMBERS + column);

  COTERIE_DROPOUT_HASH(bits, key);
  *x = COTERIE_WHERE(bits >= dropout->threshold, *x * dropout->scale);
}
