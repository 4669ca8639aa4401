#pragma once

#include <limits.h>

/* Not collective. A path to the same file that every MPI-IO can open. Open MPI 4 overruns a buffer on a path of about
   250 bytes, and ROMIO takes what stands before a colon for the name of a file system. So such a path goes through
   `folder`, a descriptor that the caller closes after the file. For any other path it is -1. */
const char *CoteriePathForMpi(const char path[], char simple[PATH_MAX], int *folder);
