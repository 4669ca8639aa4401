/* One graph of the multilevel hierarchy, laid out like CoterieGraph but with integer weights, whose sums are exact in
   any order. Rows are in no particular order. The weight inside a node shows only in its degree. */
#pragma once

#include "core/keyset.h"
#include "graph/graph.h"

typedef struct {
  MPI_Comm      comm;
  PetscLayout   layout;
  CoterieLocal  n, ghostCount;
  PetscInt     *ghost;
  CoterieKeySet ghostSet;
  int64_t      *offset;
  CoterieLocal *neighbor;
  int           weightSize; /* 0 when all weigh 1, 4 for uint32_t, 8 for int64_t */
  void         *weight;
  int64_t      *degree;
  int64_t       longestRow;
  bool          borrowsRows; /* ghost, offset and neighbor are the graph's */

  /* The same on every rank. */
  int64_t totalDegree, allEntries;
  bool    sequential; /* small, so rank 0 holds it all and moves one node at a time */
  bool    dense;      /* a rank sees most nodes anyway, so it may index arrays by position; changes no result */
} CoterieLevel;

/* All are collective. */
PetscErrorCode CoterieLevelFromGraph(CoterieGraph graph, CoterieLevel *level);
PetscErrorCode CoterieLevelClear(CoterieLevel *level);

/* For a level whose rows are in place. `inheritsDense` says that the finer level was dense. */
PetscErrorCode CoterieLevelSetUp(CoterieLevel *level, bool inheritsDense);

/* The modularity of the partition in which every node of the level is alone. */
PetscErrorCode CoterieLevelModularity(const CoterieLevel *level, double resolution, double *modularity);

/* Numbers the positions whose owners flag them in `used` from 0 up, and replaces each own node's `id` by its number. */
PetscErrorCode CoterieLevelNumber(const CoterieLevel *level, const bool used[], PetscInt id[], PetscInt *count);

/* Merges the nodes that have the same `coarse` position, from 0 to count - 1. A small result lies on rank 0.
   `carried`, unless it points to NULL, holds a value that merged nodes share, and is replaced by the coarse nodes'. */
PetscErrorCode CoterieLevelContract(const CoterieLevel *fine, const PetscInt coarse[], PetscInt count,
                                    PetscInt *carried[], CoterieLevel *level);

/* Takes a small level to rank 0 and makes it sequential, with `carried` as above. Leaves any other as it is. */
PetscErrorCode CoterieLevelGatherIfSmall(CoterieLevel *level, PetscInt *carried[]);

/* Moves an array of one value for each node from one layout to another. */
PetscErrorCode CoterieRelayout(PetscLayout from, PetscLayout to, PetscInt *values[]);

static inline bool CoterieLevelIsShared(const CoterieLevel *level)
{
  return level->layout->size > 1 && !level->sequential;
}

static inline PetscInt CoterieLevelPosition(const CoterieLevel *level, CoterieLocal node)
{
  return node < level->n ? level->layout->rstart + node : level->ghost[node - level->n];
}

/* The local number of a position, or n + ghostCount if this rank does not see it. */
static inline CoterieLocal CoterieLevelFind(const CoterieLevel *level, PetscInt position)
{
  if (position >= level->layout->rstart && position < level->layout->rend)
    return (CoterieLocal)(position - level->layout->rstart);
  return level->n + (CoterieKeySetHas(&level->ghostSet, position)
                         ? (CoterieLocal)CoterieKeySetFind(&level->ghostSet, position)
                         : level->ghostCount);
}

/* Kernels pass a constant size, and so get a loop for each. */
static inline int64_t CoterieWeightAt(const void *weight, int size, int64_t entry)
{
  return !size ? 1 : size == 4 ? ((const uint32_t *)weight)[entry] : ((const int64_t *)weight)[entry];
}

static inline void CoterieWeightSet(void *weight, int size, int64_t entry, int64_t value)
{
  if (size == 4) ((uint32_t *)weight)[entry] = (uint32_t)value;
  else ((int64_t *)weight)[entry] = value;
}

/* Starts loading the row of nodes[AHEAD / 2] and the offsets of nodes[AHEAD], for loops that skip through the rows. */
enum { COTERIE_ROWS_AHEAD = 16 };
static inline __attribute__((always_inline)) void CoterieLevelPrefetch(const CoterieLevel *level, int weightSize,
                                                                       const CoterieLocal nodes[])
{
  const int64_t start = level->offset[nodes[COTERIE_ROWS_AHEAD / 2]],
                end = level->offset[nodes[COTERIE_ROWS_AHEAD / 2] + 1];

  __builtin_prefetch(&level->offset[nodes[COTERIE_ROWS_AHEAD]]);
  __builtin_prefetch(&level->degree[nodes[COTERIE_ROWS_AHEAD]]);
  __builtin_prefetch(&level->neighbor[start]);
  __builtin_prefetch(&level->neighbor[PetscMin(start + 16, end)]);
  __builtin_prefetch(&level->neighbor[PetscMin(start + 32, end)]);
  if (!weightSize) return;
  __builtin_prefetch((const char *)level->weight + start * weightSize);
  __builtin_prefetch((const char *)level->weight + PetscMin(start + 16, end) * weightSize);
  __builtin_prefetch((const char *)level->weight + PetscMin(start + 32, end) * weightSize);
}

/* The narrowest type that holds any sum of the level's weights. */
static inline int CoterieLevelSumSize(const CoterieLevel *level)
{
  return level->totalDegree <= UINT32_MAX ? 4 : 8;
}
