#pragma once

#include "core/base.h"

/* How the rows of a table, or the nodes of a result, find their nodes. The last two are the choices of --match. */
typedef enum {
  COTERIE_MATCH_EITHER, /* by id or by name, whichever fits; refused where both do, and disagree */
  COTERIE_MATCH_CELLS,  /* the ids are only row numbers, as in AnnData, so they count only where no name fits */
  COTERIE_MATCH_IDS,
  COTERIE_MATCH_NAMES
} CoterieMatching;

/* What one of the filters in graph/filter.h removed. */
typedef struct {
  bool    applied;
  int64_t nodes, edges;
} CoterieFiltered;

enum { COTERIE_FILTERS = 4 };

/* What reading did to the input. The same on every rank. */
typedef struct {
  int64_t listed;    /* edges as the input listed them */
  int64_t merged;    /* listings that repeated a pair */
  int64_t selfLoops; /* distinct */
  bool    directed;  /* the input declared a direction */
  bool    symmetric; /* weighted input listed every edge both ways, with equal weight */

  CoterieFiltered filtered[COTERIE_FILTERS];

  CoterieMatching matching;
  bool            hasFirstId; /* --first-id says which node the first row of a table without ids is about */
  int64_t         firstId;

  /* For the summary. Each is printable UTF-8, and empty where there is nothing to say. */
  char format[16];   /* as --format names it, or "native" */
  char columns[256]; /* like "source 1 (from), target 2 (to), weight 3 (km)" */
  char header[32];   /* like "line 3" or "none" */
  char unused[256];  /* the columns or attributes of numbers that were not taken as weights */
  char skipped[512]; /* the files of a folder that were not read */
} CoterieGraphOrigin;
