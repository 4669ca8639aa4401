/* A GPU for the tests, simulated in a process of its own. So the host cannot follow a pointer to the device, nor a
   kernel one to the host, and under the sanitizers every access of a kernel is checked. It cannot show what the real
   driver and the real teams do (src/device/cuda), nor a race between threads that run at the same moment.

   The environment sets it up:
     SIMULATED_DEVICES  how many each rank sees; 1
     SIMULATED_BYTES    the memory of each, for a rank that has it alone; 2^34
     SIMULATED_LANES    the most lanes of a team; 3
     SIMULATED_BLAS     0 for a machine without cuBLAS
     SIMULATED_COUNTS   1 to print at the end how often the driver was called */
#pragma once

#include "device/driver.h"

#include <stdlib.h>
#include <unistd.h>

typedef enum { ROOM, ALLOCATE, RELEASE, FILL, UPLOAD, DOWNLOAD, COPY, LAUNCH, MULTIPLY, SCAN, SUM_BY_KEY } Operation;

/* `bytes` of data follow an upload and a launch. */
typedef struct {
  Operation           operation;
  void               *to, *from;
  int64_t             bytes, count;
  int                 number;
  char                kernel[64];
  CoterieDenseProduct product;
} Request;

static inline int64_t Setting(const char name[], int64_t otherwise)
{
  return getenv(name) ? strtoll(getenv(name), NULL, 10) : otherwise;
}

static inline bool Receive(int socket, void *data, size_t bytes)
{
  for (ssize_t got; bytes; data = (char *)data + got, bytes -= got) {
    if ((got = read(socket, data, bytes)) <= 0) return false;
  }
  return true;
}

static inline bool Send(int socket, const void *data, size_t bytes)
{
  for (ssize_t put; bytes; data = (const char *)data + put, bytes -= put) {
    if ((put = write(socket, data, bytes)) <= 0) return false;
  }
  return true;
}
