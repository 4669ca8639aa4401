/* Finding nodes by what a table or a result calls them: an id or a name. Functions are collective unless they say
   otherwise. */
#pragma once

#include "graph/graph.h"

enum { COTERIE_NO_NODE = -1, COTERIE_SEVERAL_NODES = -2, COTERIE_EITHER_SIDE = -1 };

/* What a set of nodes is known by. */
typedef struct {
  PetscLayout        layout;
  const CoterieIds  *ids;
  const CoterieText *names; /* NULL on all ranks for none */
  bool               bipartite;
  const int8_t      *side;
  CoterieMatching    matching;
} CoterieNodeKeys;

static inline CoterieNodeKeys CoterieGraphKeys(CoterieGraph graph)
{
  return (CoterieNodeKeys){graph->layout,    &graph->ids, graph->hasNames ? &graph->names : NULL,
                           graph->bipartite, graph->side, graph->origin.matching};
}

/* From words to positions. A word lies, as a hash of 128 bits, on the rank that the hash picks. */
typedef struct {
  bool                     built, wholeNumbers;
  struct CoterieWordEntry *slots; /* an open hash table */
  int64_t                  count, capacity;
} CoterieWordIndex;

/* Start from {keys}. The indexes are built when they are first needed. */
typedef struct {
  CoterieNodeKeys  keys;
  CoterieWordIndex ids, names;
} CoterieNodeFinder;

/* The position of each wanted id or name, or COTERIE_NO_NODE, or COTERIE_SEVERAL_NODES. Text compares in Unicode's
   composed form, and 7.0 is 7 among whole numbers. `side` is NULL, or gives each word a side or COTERIE_EITHER_SIDE. */
PetscErrorCode CoterieFindIds(CoterieNodeFinder *finder, const CoterieText *wanted, const int8_t side[],
                              PetscInt position[]);
PetscErrorCode CoterieFindNames(CoterieNodeFinder *finder, const CoterieText *wanted, const int8_t side[],
                                PetscInt position[]);

/* Not collective. */
PetscErrorCode CoterieNodeFinderClear(CoterieNodeFinder *finder);

/* How many of some words fit a node by id and by name, and how many find different nodes in the two ways. */
typedef struct {
  int64_t byId, byName, disagree;
} CoterieFit;

/* Not collective. */
static inline void CoterieFitAdd(CoterieFit *fit, PetscInt byId, PetscInt byName)
{
  fit->byId += byId != COTERIE_NO_NODE;
  fit->byName += byName != COTERIE_NO_NODE;
  fit->disagree += byId != byName;
}

/* Adds up the ranks' counts, and chooses the way that fits more. Refuses two that fit as many and disagree. */
PetscErrorCode CoterieFitChoose(MPI_Comm comm, CoterieFit *fit, CoterieMatching matching, const char source[],
                                bool *byName);

/* For each own node of the graph, its position among the `others`, or -1. `matched` counts over all ranks. `source`
   starts a refusal. */
PetscErrorCode CoterieGraphMatchNodes(CoterieGraph graph, const CoterieNodeKeys *others, const char source[],
                                      PetscInt position[], int64_t *matched);
