#define _GNU_SOURCE
#include "io/write/mpi_path.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST_MPI_PATH = 200 };

const char *CoteriePathForMpi(const char path[], char simple[PATH_MAX], int *folder)
{
  const char *name = strrchr(path, '/');

  *folder = -1;
  if (strlen(path) <= LONGEST_MPI_PATH && !strchr(path, ':')) return path;
  snprintf(simple, PATH_MAX, "%.*s", (int)(name - path), path);
  *folder = open(simple, O_PATH | O_CLOEXEC);
  snprintf(simple, PATH_MAX, "/proc/self/fd/%d%s", *folder, name);
  return simple;
}
