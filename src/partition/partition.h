/* What a method returns. */
#pragma once

#include "core/bundle.h"
#include "graph/cover.h"
#include "graph/graph.h"

#include <coterie/partition.h>

struct _n_CoteriePartition {
  MPI_Comm     comm;
  CoterieLocal n;
  PetscInt    *community;  /* for each own node; -1 for none */
  PetscInt     count;      /* set by renumbering */
  const char  *stopReason; /* a literal in lower case with underscores, such as "converged" */

  /* Optional parts, which renumbering keeps in step with `community`. */
  CoterieCover cover;
  PetscInt     softWidth;
  float       *soft; /* n x softWidth */

  int        levelCount;
  PetscInt **level; /* the hierarchy, finest first: levelCount arrays like `community` */

  /* Stored in the result file under their names: "embedding", "communities/previous", "trace/...", "summary/...". */
  CoterieBundle details;
  CoterieBundle model; /* a trained model, where one was asked for */

  /* How it was found; filled in by the detector. */
  const char      *method;
  char            *options;
  uint64_t         seed;
  double           resolution, seconds;
  CoteriePartition unrefined; /* with --refine, what the method itself found */
};

/* Collective. `community` is allocated and not filled. */
PetscErrorCode CoteriePartitionCreate(CoterieGraph graph, CoteriePartition *partition);

/* Logically collective. Adds a step to "trace/<series>". */
PetscErrorCode CoteriePartitionTrace(CoteriePartition partition, const char series[], double value);

/* Logically collective. Sets "summary/<key>", a number that the summary and --json report. */
PetscErrorCode CoteriePartitionNote(CoteriePartition partition, const char key[], double value);

/* Collective. Numbers any non-negative labels from 0, the largest community first and ties by first node. */
PetscErrorCode CoterieLabelsRenumber(CoterieGraph graph, PetscInt labels[], PetscInt *count);

/* Collective. The same for the partition, its cover and its soft columns. The levels are left as they are.
   Communities that only the cover has come last and are counted; soft columns that nothing uses come after them. */
PetscErrorCode CoteriePartitionRenumber(CoterieGraph graph, CoteriePartition partition);

/* Collective. A copy of the own nodes' labels, followed by the ghosts'. The caller frees it. */
PetscErrorCode CoterieLabelsWithGhosts(CoterieGraph graph, const PetscInt labels[], PetscInt *extended[]);

/* Collective. Does not depend on the rank count. */
PetscErrorCode CoteriePartitionChecksum(CoterieGraph graph, CoteriePartition partition, uint64_t *checksum);

/* An earlier result, matched by id to the own nodes of today's graph. Zeroed, there is none. */
typedef struct {
  bool      present;
  PetscInt *community; /* -1 for a new node */
  double   *degree;
} CoterieEarlier;
