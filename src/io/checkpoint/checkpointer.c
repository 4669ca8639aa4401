/* The file holds "runR/graph", "runR/options" and "runR/inputs" for each run begun, and then either "runR/done/..."
   or, for the last, "runR/state/...". */
#include "io/checkpoint.h"

#include "core/fault.h"
#include "io/checkpoint/parts.h"
#include "io/hdf5/stored.h"
#include "io/write/output.h"

#include <sys/stat.h>
#include <unistd.h>

const CoterieOption CoterieCheckpointOptions[] = {
    {"checkpoint", COTERIE_OUTPUT_FILE, "FILE", NULL,
     "save the state here at intervals and on SIGUSR1; without it, SIGUSR1 saves to RESULT.checkpoint", 0, 0},
    {"checkpoint-every", COTERIE_REAL, "SECONDS", "600", "the time between checkpoints", 0, 1e9},
    {"resume", COTERIE_FLAG, NULL, NULL, "go on from the checkpoint, on any number of ranks, if there is one", 0, 0},
    {0}};

static int FinishedCount(const CoterieCheckpointer *checkpointer)
{
  return (int)CoterieBufferCount(&checkpointer->finished, CoteriePartition);
}

/* An empty file, as mktemp leaves, counts as none. */
static PetscErrorCode FindEarlier(const CoterieCheckpointer *checkpointer, bool *found)
{
  CoterieStoredKind kind;
  struct stat       status;
  PetscMPIInt       rank;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(checkpointer->comm, &rank));
  *found = !rank && !stat(checkpointer->path, &status) && S_ISREG(status.st_mode) && status.st_size > 0;
  PetscCall(CoterieAny(checkpointer->comm, found));
  if (!*found) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(CoterieStoredIdentify(checkpointer->comm, checkpointer->path, &kind));
  PetscCheck(kind == COTERIE_STORED_CHECKPOINT, checkpointer->comm, COTERIE_ERR_INPUT,
             "%s is not a checkpoint, or is damaged: remove it, or give --checkpoint another file", checkpointer->path);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieCheckpointerOpen(const CoterieOptions *options, const char resultPath[], bool force,
                                       CoterieCheckpointer *checkpointer)
{
  const char *named = CoterieOptionText(options, "checkpoint");
  const bool  resume = CoterieOptionGiven(options, "resume");
  bool        found;

  PetscFunctionBegin;
  *checkpointer = (CoterieCheckpointer){
      .comm = options->comm,
      .named = named,
      .periodic = named || resume || CoterieOptionGiven(options, "checkpoint-every"),
  };
  checkpointer->every = checkpointer->periodic ? CoterieOptionReal(options, "checkpoint-every") : INFINITY;
  snprintf(checkpointer->path, PATH_MAX, "%s%s", named ? named : resultPath, named ? "" : ".checkpoint");
  if (checkpointer->periodic) PetscCall(CoterieOutputCheck(options->comm, checkpointer->path));
  PetscCall(FindEarlier(checkpointer, &found));
  PetscCheck(!found || resume || force, options->comm, COTERIE_ERR_INPUT,
             "the checkpoint %s exists: --resume goes on from it, and --force starts afresh", checkpointer->path);
  checkpointer->resume = found && resume;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* `state` is that of the run in progress, or NULL. */
static PetscErrorCode Save(void *context, const CoterieBundle *state)
{
  CoterieCheckpointer    *checkpointer = context;
  const CoteriePartition *finished = checkpointer->finished.data;
  const int               count = FinishedCount(checkpointer);
  const double            start = MPI_Wtime();
  CoterieBundle           view = {0}, made = {0};

  PetscFunctionBegin;
  PetscCall(CoteriePhaseBegin("checkpoint"));
  PetscCall(CoterieViewAddBundle(&view, "", &checkpointer->identities));
  for (int run = 0; run < count; run++)
    PetscCall(CoterieViewAddPartition(&view, CoterieArrayNameFormat("run%d/done/", run).text, finished[run], &made));
  PetscCall(CoterieViewAddBundle(&view, "", &made));
  if (state) PetscCall(CoterieViewAddBundle(&view, CoterieArrayNameFormat("run%d/state/", count).text, state));
  PetscCall(CoterieBundleWrite(checkpointer->comm, &view, COTERIE_STORED_CHECKPOINT, checkpointer->path, true));
  PetscCall(CoterieBufferClear(&view.arrays));
  PetscCall(CoterieBundleClear(&made));
  checkpointer->unsaved = false;
  /* However slow the disk, checkpoints take at most half of the time. */
  if (state) checkpointer->detector->checkpointEvery = PetscMax(checkpointer->every, MPI_Wtime() - start);
  PetscCall(CoteriePhaseEnd("checkpoint"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Gives either the finished partition, or else NULL and the detector's state, where the file has them. */
static PetscErrorCode TakeUp(CoterieCheckpointer *checkpointer, int run, CoterieGraph graph,
                             CoteriePartition *partition)
{
  const CoterieArrayName done = CoterieArrayNameFormat("run%d/done/", run);
  CoterieBundle         *stored = &checkpointer->stored;
  CoterieDetector        detector = checkpointer->detector;

  PetscFunctionBegin;
  if (run && !CoterieBundleFind(stored, CoterieArrayNameFormat("run%d/graph", run).text))
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(CoterieIdentityCheck(checkpointer->comm, &checkpointer->identities, stored, run, checkpointer->path));
  CoterieProgress("resume", -1, "from %s", checkpointer->path);
  if (CoterieBundleFind(stored, CoterieArrayNameFormat("%ssizes", done.text).text))
    PetscCall(CoterieBundleTakePartition(stored, done.text, detector, graph, partition));
  else PetscCall(CoterieBundleTakeFolder(stored, CoterieArrayNameFormat("run%d/state/", run).text, &detector->resumed));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieCheckpointerApply(CoterieCheckpointer *checkpointer, CoterieDetector detector, CoterieGraph graph,
                                        CoteriePartition *partition)
{
  const int run = FinishedCount(checkpointer);

  PetscFunctionBegin;
  *partition = NULL;
  checkpointer->detector = detector;
  if (checkpointer->resume && !run)
    PetscCall(
        CoterieBundleRead(checkpointer->comm, checkpointer->path, COTERIE_STORED_CHECKPOINT, &checkpointer->stored));
  PetscCall(CoterieAdoptFormerDefaults(&checkpointer->stored, run, detector));
  PetscCall(CoterieIdentityRecord(&checkpointer->identities, run, detector, graph));
  if (checkpointer->resume) PetscCall(TakeUp(checkpointer, run, graph, partition));
  if (!*partition) {
    detector->saveCheckpoint = Save;
    detector->checkpointContext = checkpointer;
    detector->checkpointEvery = checkpointer->every;
    detector->lastCheckpoint = MPI_Wtime();
    PetscCall(CoterieDetectorApply(detector, graph, partition));
    checkpointer->unsaved = true;
  }
  PetscCall(CoterieBufferPush(&checkpointer->finished, partition));
  /* Should writing the result fail, or the job be killed, the detection is not lost. */
  if (checkpointer->unsaved && checkpointer->periodic) PetscCall(Save(checkpointer, NULL));
  PetscCall(CoterieStopCheck(checkpointer->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieCheckpointerClose(CoterieCheckpointer *checkpointer, PetscErrorCode outcome)
{
  const MPI_Comm comm = checkpointer->comm;
  PetscMPIInt    rank;
  bool           found;

  PetscFunctionBegin;
  if (outcome == COTERIE_ERR_STOPPED && checkpointer->unsaved) PetscCall(Save(checkpointer, NULL));
  PetscCall(CoterieBundleClear(&checkpointer->stored));
  PetscCall(CoterieBundleClear(&checkpointer->identities));
  PetscCall(CoterieBufferClear(&checkpointer->finished));
  if (outcome && outcome != COTERIE_ERR_STOPPED) PetscFunctionReturn(outcome);
  PetscCall(FindEarlier(checkpointer, &found));
  PetscCheck(!outcome || !found, comm, outcome, "stopped on request; --resume goes on from the checkpoint %s",
             checkpointer->path);
  PetscCheck(!outcome, comm, outcome, "stopped on request before there was anything to save; --resume starts afresh");
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  if (found && !checkpointer->named && !rank) unlink(checkpointer->path);
  PetscFunctionReturn(PETSC_SUCCESS);
}
