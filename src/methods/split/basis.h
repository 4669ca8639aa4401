#pragma once

#include <slepceps.h>

typedef struct {
  double      *first;
  PetscBLASInt stride, count;
} CoterieBasisColumns;

/* Logically collective. Has a Krylov-Schur solver, which is set up, do the dense work on its basis with all threads.
   The bits do not depend on their number. Any other solver is left as it is. `columns` must outlive the solver. */
PetscErrorCode CoterieThreadBasis(EPS eps, CoterieBasisColumns *columns);
