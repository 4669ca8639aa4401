#pragma once

#include "methods/split/split.h"

extern const CoterieMethod CoterieSpectral;

/* Collective. Call before the next: starts SLEPc if need be, and refuses -eps_ options that it does not accept. */
PetscErrorCode CoterieSpectralPrepare(MPI_Comm comm);

/* Collective. The signs of the leading eigenvector, after about `products` products at most. Traces the residual. */
PetscErrorCode CoterieSpectralSigns(const CoterieBlock *block, double tolerance, int64_t products, int8_t sign[],
                                    CoterieEnding *ending);
