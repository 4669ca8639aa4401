/* Splitting by sign, again and again: what spectral, oja and dhnn share. */
#pragma once

#include "methods/method.h"
#include "methods/split/block.h"

/* Collective on the block. Gives each own node the sign -1 or +1, and sets `ending`, which starts as settled.
   `sign` has room for the ghosts. */
typedef PetscErrorCode CoterieBisectFunction(const CoterieOptions *options, const CoterieBlock *block, int8_t sign[],
                                             CoterieEnding *ending);

typedef struct {
  CoterieBisectFunction *bisect;
  const char            *series; /* the name of what it traces */
} CoterieBisector;

#define COTERIE_SPLIT_OPTIONS                                                                                          \
  COTERIE_OPTION_K("without it, as many as raise modularity"), COTERIE_OPTION_RESOLUTION,                              \
  {                                                                                                                    \
    "max-steps", COTERIE_INTEGER, "N", "5000", "the most steps that one split may take", 1, 1e9                        \
  }
#define COTERIE_EIGENVECTOR_TOLERANCE 1e-8
#define COTERIE_OPTION_TOLERANCE                                                                                       \
  {                                                                                                                    \
    "tolerance", COTERIE_REAL, "T", PetscStringize(COTERIE_EIGENVECTOR_TOLERANCE),                                     \
        "the eigenvector's residual, relative to its eigenvalue", 1e-14, 1                                             \
  }

/* Collective. A method's `detect`. */
PetscErrorCode CoterieSplitDetect(CoterieDetector detector, CoterieGraph graph, const CoterieBisector *bisector,
                                  CoteriePartition partition);

/* A method's `cost`, from the bytes that it keeps for each node and ghost, and the products that a split takes. */
CoterieCost CoterieSplitCost(const CoterieOptions *options, const CoterieWorkload *workload, double nodeBytes,
                             double ghostBytes, double products);
