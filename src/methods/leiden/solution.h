/* A partition, as the chain of contractions that led to it. With no contraction, every node is alone. */
#pragma once

#include "core/bundle.h"
#include "methods/leiden/level.h"

enum { COTERIE_MOST_LEVELS = 64 };

typedef struct {
  PetscLayout   layout;
  PetscInt     *coarse;  /* for each node, its position on the next level */
  PetscInt      count;   /* of the next level's nodes */
  bool          revisit; /* the next pass moves these nodes on its way up */
  CoterieLevel *level;   /* their rows, kept for that; NULL if they have to be rebuilt */
} CoterieLevelMap;

/* Zeroed, there is none yet. */
typedef struct {
  PetscInt        count; /* communities */
  double          modularity;
  int             depth;
  CoterieLevelMap map[COTERIE_MOST_LEVELS];
} CoterieSolution;

/* All are collective. */

/* Adds a contraction, and takes over its array. */
PetscErrorCode CoterieSolutionPush(CoterieSolution *solution, PetscLayout layout, PetscInt *coarse[], PetscInt count);

/* Folds a further contraction into the last one, if there is one, and frees its array. */
PetscErrorCode CoterieSolutionFold(CoterieSolution *solution, PetscLayout layout, PetscInt *coarse[], PetscInt count);

/* Goes on with `rest`, a solution of this one's communities, which is left empty. */
PetscErrorCode CoterieSolutionJoin(CoterieSolution *solution, CoterieSolution *rest);

/* Replaces labels of the level after contraction `depth` (or, if NULL, its positions) by those of the level before. */
PetscErrorCode CoterieSolutionProject(const CoterieSolution *solution, int depth, PetscInt *labels[]);

/* Each node's position after the first `depth` contractions, in a new array for the given layout. */
PetscErrorCode CoterieSolutionLabels(const CoterieSolution *solution, int depth, PetscLayout layout,
                                     PetscInt *labels[]);

PetscErrorCode CoterieSolutionCopy(const CoterieSolution *solution, CoterieSolution *copy);

/* Keeps the better of the two in `kept`, the older on a tie, and empties `candidate`. */
PetscErrorCode CoterieSolutionKeepBetter(CoterieSolution *kept, CoterieSolution *candidate);

/* The connected pieces of the communities that `labels`, laid out like the graph, give. Leaves the modularity unset. */
PetscErrorCode CoterieSolutionFromPieces(CoterieGraph graph, const PetscInt labels[], CoterieSolution *solution);

/* The level after the first `depth` contractions. */
PetscErrorCode CoterieSolutionContract(const CoterieSolution *solution, int depth, const CoterieLevel *top,
                                       PetscInt *carried[], CoterieLevel *level);

PetscErrorCode CoterieSolutionSave(const CoterieSolution *solution, const char name[], CoterieBundle *bundle);
PetscErrorCode CoterieSolutionLoad(PetscLayout nodes, const CoterieBundle *bundle, const char name[],
                                   CoterieSolution *solution);
PetscErrorCode CoterieSolutionClear(CoterieSolution *solution);
