#include "core/fault.h"

#include <stdarg.h>

void CoterieFaultNote(CoterieFault *fault, int64_t order, const char format[], ...)
{
  va_list arguments;

  if (fault->found && fault->order <= order) return;
  fault->found = true;
  fault->order = PetscMin(order, INT64_MAX - 1);
  va_start(arguments, format);
  vsnprintf(fault->message, sizeof(fault->message), format, arguments);
  va_end(arguments);
}

PetscErrorCode CoterieFaultShare(MPI_Comm comm, CoterieFault *fault)
{
  int64_t     earliest = fault->found ? fault->order : INT64_MAX;
  PetscMPIInt finder;

  PetscFunctionBegin;
  PetscCall(CoterieAllreduce(comm, &earliest, 1, MPI_INT64_T, MPI_MIN));
  if (earliest == INT64_MAX) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCallMPI(MPI_Comm_rank(comm, &finder));
  if (!fault->found || fault->order != earliest) finder = INT_MAX;
  PetscCall(CoterieAllreduce(comm, &finder, 1, MPI_INT, MPI_MIN));
  PetscCallMPI(MPI_Bcast(fault, sizeof(*fault), MPI_BYTE, finder, comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieFaultRaise(MPI_Comm comm, CoterieFault *fault, PetscErrorCode code)
{
  PetscFunctionBegin;
  PetscCall(CoterieFaultShare(comm, fault));
  PetscCheck(!fault->found, comm, code, "%s", fault->message);
  PetscFunctionReturn(PETSC_SUCCESS);
}
