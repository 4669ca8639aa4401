#include "core/buffer.h"

PetscErrorCode CoterieBufferReserve(CoterieBuffer *buffer, size_t capacity)
{
  PetscErrorCode outcome;

  PetscFunctionBegin;
  if (capacity <= buffer->capacity) PetscFunctionReturn(PETSC_SUCCESS);
  buffer->capacity = PetscMax(capacity, buffer->capacity + buffer->capacity / 2 + 256);
#pragma omp critical(coterie_buffer)
  outcome = buffer->data ? PetscRealloc(buffer->capacity, &buffer->data) : PetscMalloc(buffer->capacity, &buffer->data);
  PetscCall(outcome);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieBufferClear(CoterieBuffer *buffer)
{
  PetscFunctionBegin;
  PetscCall(PetscFree(buffer->data));
  *buffer = (CoterieBuffer){0};
  PetscFunctionReturn(PETSC_SUCCESS);
}
