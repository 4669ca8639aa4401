/* What `detect` and `compare` share: one load, any number of runs and one result file. All functions are collective. */
#pragma once

#include "cli/inputs.h"
#include "io/checkpoint.h"

typedef struct {
  CoteriePartition partition;
  int64_t          k; /* as asked for, or 0 */
} CoterieFinding;

typedef struct {
  CoterieCall        *call;
  CoterieGraph        graph;    /* the one that is scored and written */
  CoterieGraph        training; /* with --evaluate-on, the one that the method sees, on the same nodes; else NULL */
  CoterieCover        truth;
  CoterieCheckpointer checkpointer;
  CoterieBuffer       findings; /* of CoterieFinding */
  char                path[PATH_MAX];
  double              readSeconds, detectSeconds, scoreSeconds, writeSeconds;
} CoterieDetection;

/* Makes the runs: Prepare for each detector, and Apply for each of its settings. */
typedef PetscErrorCode CoterieDetectionPlan(CoterieDetection *detection, CoterieDetector detectors[]);

/* Checks the output, reads, carries out the plan, writes the result and fills in the summary. `detectors` ends with
   NULL. Without -o the result is <graph name>.<label>.h5. */
PetscErrorCode CoterieDetectionRun(CoterieCall *call, const char label[], CoterieDetector detectors[],
                                   CoterieDetectionPlan *plan);

PetscErrorCode CoterieDetectionPrepare(CoterieDetection *detection, CoterieDetector detector);
PetscErrorCode CoterieDetectionApply(CoterieDetection *detection, CoterieDetector detector);

/* Scores the findings, writes them with the best one on top, and reports them. */
PetscErrorCode CoterieDetectionConclude(CoterieDetection *detection, const char modelPath[]);
