/* The memory that a job may use. */
#pragma once

#include "core/base.h"

typedef struct {
  double bytes;    /* the limit, or infinity */
  double held;     /* what the ranks under it hold already */
  double wanted;   /* what they want on top of that */
  double unusable; /* the part of `held` that is only address space */
  int    ranks;    /* that share it */
  char   source[48];
} CoterieRoom;

/* Collective. Each rank wants `wanted` more bytes. Of all limits on all ranks (the nodes' memory and swap, control
   groups, Slurm's allocation and ulimit), the one that would be fullest. */
PetscErrorCode CoterieRoomFind(MPI_Comm comm, double wanted, CoterieRoom *fullest);
