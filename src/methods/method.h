/* What a method provides, and what it is given. */
#pragma once

#include "core/monitor.h"
#include "core/options.h"
#include "graph/features.h"
#include "partition/partition.h"

#include <coterie/detect.h>

/* What is known of a run before its graph is read, for the cost model. */
typedef struct {
  double nodes, entries, ghosts; /* on one rank; an edge is two entries */
  double allNodes;
  double featureWidth, featureValues; /* the width, and the values stored on one rank */
  bool   weighted;
} CoterieWorkload;

typedef struct {
  double bytes;   /* a rank's peak during detection, above the graph itself */
  double seconds; /* rough */
} CoterieCost;

typedef struct {
  const char          *name, *summary;
  const CoterieOption *options;

  /* Optional. Refuses options that contradict each other, before the graph is read. */
  PetscErrorCode (*check)(const CoterieOptions *options);

  /* Collective. Fills in partition->community with any non-negative labels, which the detector renumbers, and
     partition->stopReason. The graph has weight, and -k is at most its number of nodes. */
  PetscErrorCode (*detect)(CoterieDetector detector, CoterieGraph graph, CoteriePartition partition);

  CoterieCost (*cost)(const CoterieOptions *options, const CoterieWorkload *workload);
} CoterieMethod;

/* The default first, and NULL last. */
const CoterieMethod *CoterieMethodAt(int i);

/* --seed and --refine, which the detector adds to every method. */
extern const CoterieOption CoterieCommonMethodOptions[];

/* Rows that several methods' tables share. */
#define COTERIE_OPTION_K(without)                                                                                      \
  {                                                                                                                    \
    "k", COTERIE_INTEGER, "K", NULL, "the number of communities; " without, 1, 1e18                                    \
  }
#define COTERIE_OPTION_RESOLUTION                                                                                      \
  {                                                                                                                    \
    "resolution", COTERIE_REAL, "G", "1", "modularity's resolution: higher gives smaller communities", 0, 1e15         \
  }
#define COTERIE_OPTION_FEATURES                                                                                        \
  {                                                                                                                    \
    "features", COTERIE_INPUT_FILE, "FILE", NULL, "node features, matched to nodes by id", 0, 0                        \
  }

/* Writes a method's state. The program supplies it, so methods know no file format. */
typedef PetscErrorCode CoterieCheckpointFunction(void *context, const CoterieBundle *state);

struct _n_CoterieDetector {
  MPI_Comm             comm;
  const CoterieMethod *method;
  CoterieOptions       options;

  /* The contents of the files that options name. The program loads them, and the detector frees them. */
  CoterieFeatures features; /* --features */
  CoterieCover    seeds;    /* --seeds */
  CoterieEarlier  earlier;  /* --initial */
  CoterieBundle   model;    /* --model; with --save-model the method fills in partition->model */

  bool evaluatesElsewhere; /* --evaluate-on, whose graph stays with the program */

  CoterieCheckpointFunction *saveCheckpoint; /* NULL for no checkpoints */
  void                      *checkpointContext;
  double                     checkpointEvery, lastCheckpoint; /* seconds */
  CoterieBundle              resumed;                         /* the state to go on from; empty on a fresh run */
};

/* Logically collective. Refuses options that contradict each other. */
PetscErrorCode CoterieDetectorCheckOptions(CoterieDetector detector);

/* Collective. A method asks wherever it could save its state: every few seconds at least, on the largest graphs.
   When one is due, it puts all that it needs to go on, on any rank count, in a bundle and calls the second, which
   clears the bundle, and fails with COTERIE_ERR_STOPPED if the run was asked to stop. */
PetscErrorCode CoterieDetectorCheckpointDue(CoterieDetector detector, bool *due);
PetscErrorCode CoterieDetectorCheckpoint(CoterieDetector detector, CoterieBundle *state);
