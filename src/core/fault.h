/* The one way to report an error that is not a bug.

   What all ranks know:     PetscCheck(ok, comm, COTERIE_ERR_INPUT, "file: cause") on all of them.
   What one rank may find:  CoterieFaultNote() there, go on to the next collective step, and CoterieFaultRaise(). */
#pragma once

#include "core/base.h"

typedef struct {
  bool    found;
  int64_t order; /* of several faults the lowest is reported, so the message does not depend on the rank count */
  char    message[1024];
} CoterieFault;

/* Not collective. Keeps the message unless the fault already holds an earlier one. */
void CoterieFaultNote(CoterieFault *fault, int64_t order, const char format[], ...) PETSC_ATTRIBUTE_FORMAT(3, 4);

/* Collective. Gives every rank the earliest fault, if there is one. */
PetscErrorCode CoterieFaultShare(MPI_Comm comm, CoterieFault *fault);

/* Collective. Fails on every rank with `code` and the earliest message, if there is one. */
PetscErrorCode CoterieFaultRaise(MPI_Comm comm, CoterieFault *fault, PetscErrorCode code);
