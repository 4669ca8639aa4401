/* The result file. All functions are collective. docs/result-file.md gives the layout. */
#pragma once

#include "io/hdf5/format.h"
#include "score/score.h"

/* A partition, and what is known of it once it has been scored. */
typedef struct {
  CoteriePartition   partition;
  CoterieCommunities communities;
  CoterieScores      scores;
  bool               hasTruth, beforeRefine;
  CoterieAgreement   agreement;
  uint64_t           checksum;
} CoterieRun;

/* `truth` may be NULL. The caller clears run->communities, which only CoterieResultAdd() needs. */
PetscErrorCode CoterieRunMeasure(CoterieGraph graph, CoteriePartition partition, const CoterieCover *truth,
                                 CoterieRun *run);

/* In place of a run's number, where the file holds just one. */
enum { COTERIE_ONLY_RUN = -1 };

/* `source` names the graph's files, and `readOptions` says how they were read. */
PetscErrorCode CoterieResultCreate(CoterieGraph graph, const char source[], const char readOptions[], const char path[],
                                   bool replace, CoterieH5Writer *file);
PetscErrorCode CoterieResultAdd(CoterieH5Writer *file, CoterieGraph graph, int number, const CoterieRun *run);

/* Links the chosen run to the top, and adds the cost of the phases so far, none of which may be open. A refined run
   comes right after the one that it started from. */
PetscErrorCode CoterieResultCommit(CoterieH5Writer *file, int chosen, const CoterieRun *run);

/* One partition of a result file, with the nodes split evenly over the ranks. */
typedef struct {
  PetscLayout  layout;
  CoterieIds   ids;
  bool         hasNames;
  CoterieText  names;
  PetscInt     count, *community;
  CoterieCover cover; /* where the result has one */
} CoterieStoredPartition;

/* `number` picks one of /runs, or is COTERIE_ONLY_RUN for the chosen one. */
PetscErrorCode CoterieResultLoad(const CoterieH5Reader *file, int number, CoterieStoredPartition *stored);
PetscErrorCode CoterieStoredPartitionClear(CoterieStoredPartition *stored);

/* The same, matched to a graph's nodes by id and numbered as stored. `unmatched` counts the nodes that it lacks. */
PetscErrorCode CoterieResultReadPartition(CoterieGraph graph, const char path[], int number,
                                          CoteriePartition *partition, int64_t *unmatched);
