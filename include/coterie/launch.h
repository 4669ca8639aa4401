/* Starting MPI under mpirun, under Slurm or without a launcher. */
#pragma once

#include <coterie/base.h>

typedef enum {
  COTERIE_LAUNCH_TOGETHER, /* all of the launcher's tasks must make one MPI_COMM_WORLD */
  COTERIE_LAUNCH_FLEXIBLE, /* they do so where MPI can reach the launcher, and else each is a world of its own */
  COTERIE_LAUNCH_ALONE     /* this process is no task, though it may have inherited the environment of one */
} CoterieLaunchMode;

/* Not collective. Call it before MPI starts. It changes the environment, so that MPI starts quickly and does not abort.
   It returns NULL, or a message where the tasks must be together and cannot. */
PETSC_EXTERN const char *CoterieLaunchPrepare(CoterieLaunchMode mode);

/* Collective. Refuses a world of one rank if the launcher started several tasks, which would all write one file. */
PETSC_EXTERN PetscErrorCode CoterieLaunchCheck(MPI_Comm world);
