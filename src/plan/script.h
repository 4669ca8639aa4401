/* A Slurm script for one detection, which needs nothing but the program. */
#pragma once

#include "plan/plan.h"

typedef struct {
  const char        *program;
  int                graphCount; /* 0 for a script that takes the graph's files as its arguments */
  const char *const *graphs;
  const char        *result;
  const CoterieText *options; /* the words for `coterie detect` */
  CoterieAllocation  allocation;
  double             seconds;
} CoterieJob;

/* Not collective. Appends the script, without a terminator. */
PetscErrorCode CoterieJobPrint(const CoterieJob *job, CoterieBuffer *script);
