#include "core/buffer.h"

PetscErrorCode CoterieBufferReserve(CoterieBuffer *buffer, size_t capacity)
{
  PetscFunctionBegin;
  if (capacity <= buffer->capacity) PetscFunctionReturn(PETSC_SUCCESS);
  buffer->capacity = PetscMax(capacity, buffer->capacity + buffer->capacity / 2 + 256);
  if (buffer->data) PetscCall(PetscRealloc(buffer->capacity, &buffer->data));
  else PetscCall(PetscMalloc(buffer->capacity, &buffer->data));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieBufferClear(CoterieBuffer *buffer)
{
  PetscFunctionBegin;
  PetscCall(PetscFree(buffer->data));
  *buffer = (CoterieBuffer){0};
  PetscFunctionReturn(PETSC_SUCCESS);
}
