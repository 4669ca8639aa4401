/* OpenBLAS starts a thread for every core as it is loaded, before main() can tell it otherwise. With a rank on each of
   128 cores that exhausts the limits on processes and address space. So it is shown a single core while it loads. */
#define _GNU_SOURCE
#include "cli/threads.h"

#include <cblas.h>
#include <sched.h>
#include <stdbool.h>
#include <string.h>

static cpu_set_t allowed;
static bool      userChose, narrowed;

static bool Sets(const char entry[], const char name[])
{
  return !strncmp(entry, name, strlen(name)) && entry[strlen(name)] == '=';
}

static void NarrowWhileLoading(int argc, char *argv[], char *environment[])
{
  cpu_set_t one;

  (void)argc;
  (void)argv;
  for (; *environment; environment++)
    userChose |= Sets(*environment, "OPENBLAS_NUM_THREADS") || Sets(*environment, "OMP_NUM_THREADS");
  if (userChose || sched_getaffinity(0, sizeof(allowed), &allowed)) return;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  narrowed = !sched_setaffinity(0, sizeof(one), &one);
}

/* The loader calls it ahead of every library's initialiser. */
__attribute__((section(".preinit_array"), used)) static void (*const narrow)(int, char **,
                                                                             char **) = NarrowWhileLoading;

void CoterieThreadsLimit(void)
{
  if (narrowed) sched_setaffinity(0, sizeof(allowed), &allowed);
  if (!userChose) openblas_set_num_threads(1);
}
