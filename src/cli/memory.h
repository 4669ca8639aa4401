/* The program's allocator. */
#pragma once

/* Call before PetscInitialize(), which replaces it where -malloc_debug or -malloc_dump asks for PETSc's own. */
void CoterieMemoryInstall(void);

/* The same for a library, which leaves the settings of its host's malloc() alone. */
void CoterieMemoryServePetsc(void);

/* Gives the freed blocks that were kept for reuse back to the system. */
void CoterieMemoryReleaseSpares(void);
