/* What the Python package cannot do through ctypes alone: whatever needs MPI's or PETSc's macros, or runs in a signal
   handler. Everything else it calls in the public library directly. */
#include "cli/memory.h"

#include <coterie/coterie.h>
#include <signal.h>
#include <slepcsys.h>

static char                  message[2048];
static struct sigaction      pythonsHandler;
static volatile sig_atomic_t interrupted;
static bool                  startedSlepc;

/* A `worker` is a process that Python started, and no task of a launcher. Python's threads take turns to call. */
PETSC_EXTERN PetscErrorCode BridgeStart(bool worker)
{
  PetscBool running;
  int       mpiRuns;

  if (SlepcInitialized(&running) || running) return PETSC_SUCCESS;
  if (!MPI_Initialized(&mpiRuns) && !mpiRuns)
    (void)CoterieLaunchPrepare(worker ? COTERIE_LAUNCH_ALONE : COTERIE_LAUNCH_FLEXIBLE);
  PETSC_MPI_THREAD_REQUIRED = MPI_THREAD_SERIALIZED;
  if (!PetscInitializeCalled) {
    CoterieMemoryServePetsc();
    PetscCall(PetscOptionsSetValue(NULL, "-no_signal_handler", NULL));
  }
  startedSlepc = true;
  return SlepcInitializeNoArguments();
}

PETSC_EXTERN PetscErrorCode BridgeFinish(void)
{
  int finalized;

  return !startedSlepc || PetscFinalizeCalled || MPI_Finalized(&finalized) || finalized ? PETSC_SUCCESS
                                                                                        : SlepcFinalize();
}

PETSC_EXTERN int BridgeIndexBytes(void)
{
  return sizeof(PetscInt);
}

/* A communicator is a pointer in one MPI and an integer in another, and either fits a register. `handle` is its Fortran
   form, unless the work is for this process `alone`. */
PETSC_EXTERN intptr_t BridgeCommunicator(bool alone, int handle)
{
  return (intptr_t)(alone ? MPI_COMM_SELF : MPI_Comm_f2c(handle));
}

/* An error that is not one of coterie's three may have struck this rank alone, while the others wait for it. */
static PetscErrorCode KeepMessage(MPI_Comm comm, int line, const char function[], const char file[],
                                  PetscErrorCode code, PetscErrorType type, const char text[], void *together)
{
  (void)comm, (void)line, (void)function, (void)file;
  if (type != PETSC_ERROR_INITIAL) return code;
  snprintf(message, sizeof(message), "%s", text ? text : "");
  if (together && code != COTERIE_ERR_INPUT && code != COTERIE_ERR_RUN && code != COTERIE_ERR_STOPPED) {
    fprintf(stderr, "coterie: %s\n", message);
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  return code;
}

static void Interrupt(int number)
{
  interrupted = number;
  CoterieStopRequest();
}

/* Between these two, errors print nothing, and Ctrl-C stops the work. Python gets the signal afterwards. */
PETSC_EXTERN PetscErrorCode BridgeEnter(bool together)
{
  interrupted = 0;
  sigaction(SIGINT, NULL, &pythonsHandler);
  if (pythonsHandler.sa_handler != SIG_IGN)
    sigaction(SIGINT, &(struct sigaction){.sa_handler = Interrupt, .sa_flags = SA_RESTART}, NULL);
  return PetscPushErrorHandler(KeepMessage, together ? message : NULL);
}

PETSC_EXTERN PetscErrorCode BridgeLeave(void)
{
  const PetscErrorCode outcome = PetscPopErrorHandler();

  CoterieMemoryReleaseSpares(); /* the interpreter may have a use for them */
  sigaction(SIGINT, &pythonsHandler, NULL);
  if (interrupted) raise(SIGINT);
  return outcome;
}

PETSC_EXTERN const char *BridgeMessage(void)
{
  return message;
}

PETSC_EXTERN PetscErrorCode BridgeFree(void *memory)
{
  return PetscFree(memory);
}
