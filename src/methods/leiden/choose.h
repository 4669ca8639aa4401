/* The inner loop of local moving and of refinement: which community would a node gain most by joining?

   A sweep visits nodes in sub-rounds picked by a hash of their positions. All nodes of a sub-round choose from the same
   snapshot, and ties go by a hash of the community's id, so the outcome does not depend on who holds which node. */
#pragma once

#include "methods/leiden/labeling.h"

#include "core/random.h"

enum { COTERIE_MOST_SUBROUNDS = 128 };

typedef struct {
  CoterieLabeling    *labeling;
  double              resolution;
  const CoterieLocal *fence;     /* unless NULL, only neighbours with the same value here count */
  bool                keepCount; /* no node leaves a community empty, or starts one */

  uint64_t      seed;
  int           subrounds;                         /* a power of two */
  int64_t       start[COTERIE_MOST_SUBROUNDS + 1]; /* sub-round s is order[start[s]] to order[start[s + 1] - 1] */
  CoterieLocal *order, *active;
  CoterieBuffer moves;     /* of CoterieMove */
  CoterieLocal *candidate; /* the neighbours' slots and weights, for a batch of nodes */
  int64_t      *candidateWeight;
} CoterieChooser;

/* None is collective. The caller sets the first four members. */
PetscErrorCode CoterieChooserOpen(CoterieChooser *chooser);
PetscErrorCode CoterieChooserClose(CoterieChooser *chooser);

/* Deals the own nodes with a non-zero `turn` into sub-rounds, and sets `turn` to the sub-round plus one. A sweep is
   `calm` when few nodes will move. */
void CoterieChooserSchedule(CoterieChooser *chooser, uint64_t seed, bool calm, uint8_t turn[]);

/* Replaces chooser->moves by the best move of each node that has one; `nodes` points into chooser->order. */
PetscErrorCode CoterieChoose(CoterieChooser *chooser, int64_t count, const CoterieLocal nodes[]);

/* One random word serves eight positions, a byte each. */
static inline int CoterieChooserSubround(const CoterieChooser *chooser, int64_t position)
{
  return (int)(CoterieRandom(chooser->seed, position / 8, 0) >> position % 8 * 8 & (uint64_t)(chooser->subrounds - 1));
}

/* A double's bits, as an integer in the same order. */
static inline int64_t CoterieOrderedBits(double value)
{
  int64_t bits;

  memcpy(&bits, &value, sizeof(bits));
  return bits ^ (int64_t)((uint64_t)(bits >> 63) >> 1);
}
