#pragma once

/* One BLAS thread for each rank, unless the user's environment asks for more. Call it before MPI starts. */
void CoterieBlasThreadsLimit(void);
