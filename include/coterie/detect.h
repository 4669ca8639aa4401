#pragma once

#include <coterie/partition.h>

/* A method and its options. One detector can be applied to any number of graphs. */
typedef struct _n_CoterieDetector *CoterieDetector;

/* Collective. The method starts as "leiden". */
PETSC_EXTERN PetscErrorCode CoterieDetectorCreate(MPI_Comm comm, CoterieDetector *detector);

/* Logically collective. Takes a name from `coterie detect --help`, and resets the options. */
PETSC_EXTERN PetscErrorCode CoterieDetectorSetType(CoterieDetector detector, const char method[]);

/* Logically collective. Takes the command line's options without their dashes, as in ("k", "5"); a flag's value is
   NULL. An option that the method does not use is refused. */
PETSC_EXTERN PetscErrorCode CoterieDetectorSetOption(CoterieDetector detector, const char name[], const char value[]);

/* Collective. Reads -coterie_type and -coterie_<option>, with underscores for dashes, from PETSc's options. */
PETSC_EXTERN PetscErrorCode CoterieDetectorSetFromOptions(CoterieDetector detector);

/* Collective on the graph's communicator, which must be the detector's. */
PETSC_EXTERN PetscErrorCode CoterieDetectorApply(CoterieDetector detector, CoterieGraph graph,
                                                 CoteriePartition *partition);

/* Collective. Prints the method and its options on an ASCII viewer. */
PETSC_EXTERN PetscErrorCode CoterieDetectorView(CoterieDetector detector, PetscViewer viewer);

/* Collective. */
PETSC_EXTERN PetscErrorCode CoterieDetectorDestroy(CoterieDetector *detector);
