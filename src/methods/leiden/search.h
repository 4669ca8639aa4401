/* The state of one run of the engine, and its steps. All functions are collective. */
#pragma once

#include "core/random.h"
#include "methods/leiden/choose.h"
#include "methods/leiden/solution.h"
#include "methods/method.h"

typedef enum { COTERIE_EFFORT_FAST, COTERIE_EFFORT_DEFAULT, COTERIE_EFFORT_BEST } CoterieEffort;

enum { COTERIE_MOST_MEMBERS = 24 };

/* How much work to do. It follows from the effort and the graph's size, never from the clock or the rank count. */
typedef struct {
  int    members;     /* independent starts */
  int    optional;    /* how many of them are made only where the communities are weak */
  int    passes;      /* at most, for each */
  int    generations; /* recombinations of the members */
  double sweepGain;   /* a level is done when a sweep gains less modularity than this */
  double ascentGain;  /* a member is done when the way up from its last pass gains less than this */
} CoteriePlan;

/* Where a pass stands: between two sweeps on the level that `below` leads to. */
typedef struct {
  CoterieSolution  below;
  CoterieLabeling *labeling;
  uint8_t         *active;
  int64_t          sweep, movedLast;
  int64_t          keptEntries; /* of the last level kept for the next pass */
  bool             settled;     /* the level's nodes have moved already */
  double           gain;        /* of the sweeps so far, as the movers saw it */
} CoteriePassState;

typedef struct {
  CoterieGraph    graph;
  CoterieLevel    top;
  double          resolution;
  uint64_t        seed;
  CoteriePlan     plan;
  bool            keepCount;
  bool            allowsPieces; /* k communities need not be connected, even where they could be */
  bool            keepLevels;   /* another pass will follow this one */
  CoterieDetector detector;     /* for checkpoints; NULL when another method calls */
  double          deadline;     /* by MPI_Wtime(); 0 for none */
  bool            late;         /* the deadline has passed */

  /* A step is a function of these alone, and changes them only when it ends, so they make a checkpoint. */
  int64_t         step;
  CoterieSolution member[COTERIE_MOST_MEMBERS];
  CoterieBuffer   trace; /* of double: the best modularity after each step */

  bool stepIsOnePass; /* so a checkpoint can hold the pass's state too */
  bool resumesPass;   /* detector->resumed holds such a state */
} CoterieSearch;

/* Sweeps until little is gained. `state` comes with its labeling, and with `active` where it resumes. */
PetscErrorCode CoterieMoveNodes(CoterieSearch *search, uint64_t seed, CoteriePassState *state);

/* Splits communities, given as a slot for each own node and ghost, into connected parts, numbered from 0. */
PetscErrorCode CoterieRefine(const CoterieLevel *level, const CoterieLocal community[], double resolution,
                             uint64_t seed, PetscInt *part[], PetscInt *count);

/* Moves, refines and contracts until nothing merges. Starts from `count` communities numbered from 0, whose array it
   frees, or with NULL from single nodes. If the deadline cuts it short, the communities may not be connected and the
   modularity is NaN. */
PetscErrorCode CoteriePass(CoterieSearch *search, const CoterieLevel *first, PetscInt start[], PetscInt count,
                           uint64_t seed, CoterieSolution *solution);

/* A pass from single nodes if there is no `earlier` solution. Else moves nodes on its levels, from the coarsest up,
   and makes a pass from there; or gives no solution, if those moves gain too little to repay one. */
PetscErrorCode CoteriePassFrom(CoterieSearch *search, const CoterieLevel *first, CoterieSolution *earlier,
                               uint64_t seed, CoterieSolution *solution);

/* The connected pieces of the communities that `labels`, laid out like the graph, give, and their modularity. */
PetscErrorCode CoterieSearchAdopt(CoterieSearch *search, const PetscInt labels[], CoterieSolution *solution);

/* Runs the plan's remaining steps. */
PetscErrorCode CoterieSearchRun(CoterieSearch *search);

/* Not collective. */
const CoterieSolution *CoterieSearchBest(const CoterieSearch *search);

/* Repairs an earlier partition of a graph that has changed. */
PetscErrorCode CoterieSearchUpdate(CoterieSearch *search, const CoterieEarlier *earlier, CoterieSolution *solution);

/* Sets "communities/previous" for a renumbered partition. */
PetscErrorCode CoterieMatchEarlier(CoterieGraph graph, const CoterieEarlier *earlier, CoteriePartition partition);

/* A solution of exactly k communities, made from the search's members. */
PetscErrorCode CoterieSearchFitCount(CoterieSearch *search, PetscInt k, CoterieSolution *solution);

/* Merges neighbouring communities down to k. If only `mostLinked` still have neighbours before that, packs them all. */
PetscErrorCode CoterieSearchMerge(CoterieSearch *search, PetscInt k, PetscInt mostLinked, CoterieSolution *solution);

/* Between sweeps: notes the deadline, and writes a checkpoint if one is due. */
PetscErrorCode CoterieSearchPause(CoterieSearch *search, const CoteriePassState *state);

/* Reads a checkpoint: first the search, then inside the interrupted pass the level and the state on it. */
PetscErrorCode CoterieSearchResume(CoterieSearch *search);
PetscErrorCode CoterieSearchResumePass(CoterieSearch *search, CoterieLevel *level, PetscInt *ids[],
                                       CoteriePassState *state);
