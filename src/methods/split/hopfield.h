/* The discrete Hopfield network on a block: signs, updated by sign(B s). Both rules are exact in integers, and take
   the same steps on any number of ranks. */
#pragma once

#include "methods/split/block.h"

typedef enum {
  COTERIE_RULE_CLIMB,    /* without B's diagonal, as if one node at a time: every step gains */
  COTERIE_RULE_PUBLISHED /* with the diagonal, all nodes at once, and sign(0) = +1 */
} CoterieHopfieldRule;

/* Collective. Updates `sign`, which has room for the ghosts, for `steps` steps at most. Traces the gain in
   modularity. */
PetscErrorCode CoterieHopfieldRun(const CoterieBlock *block, CoterieHopfieldRule rule, int64_t steps, int8_t sign[],
                                  CoterieCut *cut, CoterieEnding *ending);
