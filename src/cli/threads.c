/* coterie's own threads call BLAS, so BLAS should start none. OpenBLAS counts the cores as it is loaded, before main()
   runs, and starts a thread for each. With a rank on each of 128 cores, that exhausts the limits on processes and
   address space. So the program answers sched_getaffinity() itself, and shows one core until main() has begun.
   OpenMP's runtimes ask in another way, and see them all. MKL and BLIS decide later, and follow the environment. */
#define _GNU_SOURCE
#include "cli/threads.h"

#include <omp.h>
#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool started;

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int sched_getaffinity(pid_t process, size_t bytes, cpu_set_t *cores)
{
  memset(cores, 0, bytes);
  if (started || getenv("OPENBLAS_NUM_THREADS"))
    return syscall(SYS_sched_getaffinity, process, bytes, cores) < 0 ? -1 : 0;
  CPU_SET_S(sched_getcpu(), bytes, cores);
  return 0;
}

void CoterieBlasThreadsLimit(void)
{
  started = true;
  setenv("MKL_NUM_THREADS", "1", 0);
  setenv("BLIS_NUM_THREADS", "1", 0);
  omp_set_num_threads(1); /* for a BLAS on OpenMP; coterie's own loops name their number */
}
