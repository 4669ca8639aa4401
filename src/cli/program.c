#include "cli/program.h"

#include "cli/dispatch.h"
#include "cli/memory.h"
#include "cli/progress.h"
#include "cli/threads.h"

#include <errno.h>
#include <hdf5.h>
#include <signal.h>
#include <slepcsys.h>
#include <unistd.h>

enum { STATUS_FAILED = 1, STATUS_BAD_INPUT = 2, STATUS_STOPPED = 75 };

#define WRONG_LAUNCHER                                                                                                 \
  "%s started %ld tasks, but MPI sees only one: launch with %s, or with the mpirun of the MPI that coterie was built " \
  "with"

static char agreedMessage[2048];

static void RequestStop(int number)
{
  (void)number;
  CoterieStopRequest();
}

static void DieTidily(int number)
{
  CoterieOutputRemoveUnfinished();
  raise(number); /* the handler was reset on entry */
}

static void SetSignals(void)
{
  const int fatal[] = {SIGHUP, SIGINT, SIGTERM};

  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = RequestStop, .sa_flags = SA_RESTART}, NULL);
  signal(SIGXFSZ, SIG_IGN); /* the write fails instead, and is reported */
  signal(SIGPIPE, SIG_DFL); /* `export | head` ends quietly */
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(fatal); i++) {
    if (signal(fatal[i], SIG_IGN) == SIG_IGN) continue; /* as under nohup */
    sigaction(fatal[i], &(struct sigaction){.sa_handler = DieTidily, .sa_flags = SA_RESETHAND}, NULL);
  }
}

static long EnvironmentNumber(const char name[])
{
  const char *text = getenv(name);

  return text ? strtol(text, NULL, 10) : 0;
}

static bool HasLauncher(void)
{
  return getenv("OMPI_COMM_WORLD_SIZE") || getenv("PMIX_RANK") || getenv("PMI_RANK");
}

/* Open MPI probes every kind of network, and without a launcher starts a daemon, which takes longer than most small
   runs. A job on one machine needs neither, unless the user chose a transport. */
static void SkipNetworksOnOneMachine(void)
{
  const long ranks = EnvironmentNumber("OMPI_COMM_WORLD_SIZE");
  const bool alone = !HasLauncher() && EnvironmentNumber("SLURM_STEP_NUM_TASKS") < 2;

  if (alone) {
    setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
    /* All isolated processes would share one session folder, and remove it under each other. */
    setenv("OMPI_MCA_orte_create_session_dirs", "0", 0);
  }
  if (!alone && (!ranks || ranks != EnvironmentNumber("OMPI_COMM_WORLD_LOCAL_SIZE"))) return;
  if (getenv("OMPI_MCA_pml") || getenv("OMPI_MCA_btl") || getenv("OMPI_MCA_mtl")) return;
  setenv("OMPI_MCA_pml", "ob1", 0);
  setenv("OMPI_MCA_btl", ranks > 1 ? "self,vader" : "self", 0);
}

/* srun --pty gives its terminal to the first task, which is a shell. A command typed there is no task of the step, and
   runs alone. */
static void LeaveInteractiveStep(void)
{
  static const char *const marks[] = {"SLURM_STEP_NUM_TASKS", "PMI_SIZE", "PMI_RANK", "PMI_FD", "PMIX_RANK",
                                      "PMIX_NAMESPACE"};
  const bool               typed = getenv("SLURM_PTY_PORT") && EnvironmentNumber("SLURM_TASK_PID") != getpid();

  if (!typed || EnvironmentNumber("SLURM_PROCID") || getenv("OMPI_COMM_WORLD_SIZE") || getenv("MPI_LOCALNRANKS"))
    return;
  for (size_t m = 0; m < PETSC_STATIC_ARRAY_LENGTH(marks); m++) unsetenv(marks[m]);
  setenv("SLURM_STEP_NUM_TASKS", "1", 1);
}

/* In a Slurm step that offers it no launcher, Open MPI aborts in MPI_Init() with a message that names no cause. */
static void CheckStepBeforeMpi(void)
{
#if defined(OPEN_MPI)
  const long tasks = EnvironmentNumber("SLURM_STEP_NUM_TASKS");

  if (!tasks || HasLauncher()) return;
  if (tasks > 1) {
    if (EnvironmentNumber("SLURM_PROCID")) sleep(1); /* the first task to exit may end the step */
    else fprintf(stderr, "coterie: " WRONG_LAUNCHER "\n", "Slurm", tasks, CoterieDefaultLauncher());
    exit(STATUS_BAD_INPUT);
  }
  unsetenv("SLURM_STEP_ID");
  unsetenv("SLURM_STEPID");
  unsetenv("SLURM_NODELIST");
#endif
}

/* A launcher that does not match the MPI library starts many worlds of one rank, which would all write one file. Each
   launcher leaves the number of its tasks in a variable. A shell inside a Slurm step inherits the step's, so there the
   others come first: they belong to a launcher that the shell started. */
static PetscErrorCode CheckLauncher(MPI_Comm comm)
{
  static const char *const counts[][2] = {{"OMPI_COMM_WORLD_SIZE", "Open MPI's mpirun"},
                                          {"MV2_COMM_WORLD_SIZE", "MVAPICH's mpirun"},
                                          {"MPI_LOCALNRANKS", "MPICH's mpiexec"},
                                          {"PALS_LOCAL_SIZE", "PALS"},
                                          {"PMI_SIZE", "the launcher"},
                                          {"SLURM_STEP_NUM_TASKS", "Slurm"}};
  PetscMPIInt              size;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_size(comm, &size));
  for (size_t c = 0; size == 1 && c < PETSC_STATIC_ARRAY_LENGTH(counts); c++) {
    const bool local = strstr(counts[c][0], "LOCAL");
    const long tasks = PetscMax(EnvironmentNumber(counts[c][0]), local ? EnvironmentNumber("PMI_SIZE") : 0);

    if (!getenv(counts[c][0])) continue;
    PetscCheck(tasks <= 1, comm, COTERIE_ERR_INPUT, WRONG_LAUNCHER, counts[c][1], tasks, CoterieDefaultLauncher());
    break;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool IsAgreed(PetscErrorCode code)
{
  return code == COTERIE_ERR_INPUT || code == COTERIE_ERR_RUN || code == COTERIE_ERR_STOPPED;
}

/* Errors that all ranks share travel up to CoterieProgramRun(). Any other may have struck this rank alone, while the
   rest wait for it, so it ends the job here. */
static PetscErrorCode HandleError(MPI_Comm comm, int line, const char function[], const char file[],
                                  PetscErrorCode code, PetscErrorType type, const char message[], void *context)
{
  PetscMPIInt rank, size;

  (void)comm;
  (void)context;
  if (IsAgreed(code)) {
    if (type == PETSC_ERROR_INITIAL) snprintf(agreedMessage, sizeof(agreedMessage), "%s", message);
    return code;
  }
  MPI_Comm_rank(PETSC_COMM_WORLD, &rank);
  /* When many ranks fail alike, the lowest ends the job before the others speak. */
  usleep((useconds_t)(5e5 * log2(1.0 + rank)));
  CoterieProgressErase();
  if (code == PETSC_ERR_MEM) {
    fprintf(stderr, "coterie: rank %d is out of memory: use more nodes; `coterie plan` tells how many\n", rank);
  } else {
    const char *slash = strrchr(file, '/');

    fprintf(stderr, "coterie: rank %d failed in %s (%s:%d): %s\n", rank, function, slash ? slash + 1 : file, line,
            message ? message : "no message");
  }
  CoterieOutputRemoveUnfinished();
  MPI_Comm_size(PETSC_COMM_WORLD, &size);
  if (size > 1) MPI_Abort(PETSC_COMM_WORLD, STATUS_FAILED);
  _exit(STATUS_FAILED); /* MPICH returns from an abort */
}

int CoterieProgramCountArguments(int argc, char *argv[])
{
  int count = 1;

  while (count < argc && strcmp(argv[count], "--") != 0) count++;
  return count;
}

void CoterieProgramStart(int argc, char *argv[])
{
  const int own = CoterieProgramCountArguments(argc, argv);
  int       petscCount = own < argc ? argc - own : 1;
  char    **petscArguments = own < argc ? argv + own : argv; /* "--" stands where PETSc expects the program's name */

  /* A job script asks before it knows how to start MPI. */
  if (argc == 2 && !strcmp(argv[1], "--launcher")) exit(puts(CoterieDefaultLauncher()) < 0);
  SetSignals();
  LeaveInteractiveStep();
  CheckStepBeforeMpi();
  SkipNetworksOnOneMachine();
  CoterieBlasThreadsLimit();
  CoterieMemoryInstall();

  /* Opened before MPI, HDF5 registers no clean-up, which would hang or crash on a file whose write has failed. */
  H5dont_atexit();
  H5open();

  if (PetscOptionsSetValue(NULL, "-no_signal_handler", NULL) ||
      SlepcInitialize(&petscCount, &petscArguments, NULL, NULL) || PetscPushErrorHandler(HandleError, NULL)) {
    fputs("coterie: PETSc could not start\n", stderr);
    exit(STATUS_FAILED);
  }
}

static PetscErrorCode Run(MPI_Comm comm, int argc, char *argv[])
{
  int error = 0;

  PetscFunctionBegin;
  PetscCall(CheckLauncher(comm));
  PetscCall(CoterieCommandLineRun(comm, argc - 1, argv + 1));
  if (fflush(stdout) || ferror(stdout)) error = errno ? errno : EIO;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_INT, MPI_MAX, comm));
  PetscCheck(!error, comm, COTERIE_ERR_RUN, "standard output: %s", strerror(error));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int CoterieProgramRun(int argc, char *argv[])
{
  PetscMPIInt rank;

  MPI_Comm_rank(PETSC_COMM_WORLD, &rank);
  const PetscErrorCode code = Run(PETSC_COMM_WORLD, CoterieProgramCountArguments(argc, argv), argv);
  CoterieProgressErase();
  if (!code) return 0;
  CoterieOutputRemoveUnfinished();
  if (!rank) {
    CoteriePrintHarmless(stderr, "coterie: ", agreedMessage);
    fflush(NULL);
  }
  MPI_Barrier(PETSC_COMM_WORLD); /* the first rank to exit makes the launcher kill the others */
  return code == COTERIE_ERR_INPUT ? STATUS_BAD_INPUT : code == COTERIE_ERR_STOPPED ? STATUS_STOPPED : STATUS_FAILED;
}

int CoterieProgramFinish(int status)
{
  if (!status) return PetscPopErrorHandler() || SlepcFinalize() ? STATUS_FAILED : 0;
  MPI_Finalize(); /* PETSc would report the objects and events that the error left open */
  return status;
}
