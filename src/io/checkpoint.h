/* Checkpoints. One HDF5 file holds the runs that have finished and the state of the one in progress, in a form that
   any number of ranks can take up. It is replaced whole or not at all. All functions are collective. */
#pragma once

#include "methods/method.h"

#include <limits.h>

/* --checkpoint, --checkpoint-every and --resume. */
extern const CoterieOption CoterieCheckpointOptions[];

typedef struct {
  MPI_Comm        comm;
  char            path[PATH_MAX];
  bool            named;    /* by the user, so it is kept after a success */
  bool            periodic; /* else it is written only when the run is asked to stop */
  bool            resume;   /* from a file that exists */
  double          every;
  CoterieDetector detector;   /* of the run in progress */
  CoterieBundle   stored;     /* what the file held, less what has been taken up */
  CoterieBundle   identities; /* of the runs so far */
  CoterieBuffer   finished;   /* of CoteriePartition, borrowed */
  bool            unsaved;    /* some finished run is not in the file */
} CoterieCheckpointer;

/* Call before the graph is read. `options` declares CoterieCheckpointOptions. Refuses a path that cannot be written or
   holds another kind of file, and an earlier checkpoint without --resume or `force`. */
PetscErrorCode CoterieCheckpointerOpen(const CoterieOptions *options, const char resultPath[], bool force,
                                       CoterieCheckpointer *checkpointer);

/* CoterieDetectorApply(), going on from the checkpoint where there is one. Call it for each run of a sweep in turn.
   The graph and the partitions must outlive the checkpointer. */
PetscErrorCode CoterieCheckpointerApply(CoterieCheckpointer *checkpointer, CoterieDetector detector, CoterieGraph graph,
                                        CoteriePartition *partition);

/* `outcome` is that of all the work since Open, writing the result included, and is returned. If the work was stopped,
   the finished runs are saved first. */
PetscErrorCode CoterieCheckpointerClose(CoterieCheckpointer *checkpointer, PetscErrorCode outcome);
