/* The program's allocator, and how much it came to use. */
#pragma once

#include "core/base.h"

/* Call before PetscInitialize(), which replaces it where -malloc_debug or -malloc_dump asks for PETSc's own. */
void CoterieMemoryInstall(void);

/* Collective. The peak resident size, summed over the ranks, and the largest rank's. */
PetscErrorCode CoterieMemoryGetPeak(MPI_Comm comm, int64_t *sum, int64_t *largest);
