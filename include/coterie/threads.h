/* The threads inside a rank. No result depends on their number. Only the calling thread calls MPI and PETSc, so
   MPI_THREAD_FUNNELED is enough. */
#pragma once

#include <coterie/base.h>

enum { COTERIE_MOST_THREADS = 1024 };

/* Collective. Sets this rank's threads for all later calls. PETSC_DECIDE takes OMP_NUM_THREADS, or else the cores that
   the rank may use, shared out among the ranks that may use the same ones. A communicator that is only a part of
   MPI_COMM_WORLD cannot see those ranks, so there PETSC_DECIDE gives one thread without OMP_NUM_THREADS. */
PETSC_EXTERN PetscErrorCode CoterieThreadsSet(MPI_Comm comm, int count);

/* Not collective. Until CoterieThreadsSet() is called, this is what it would decide on MPI_COMM_SELF. */
PETSC_EXTERN int CoterieThreads(void);
