/* Types and small collectives that all of the library uses. */
#pragma once

#include <coterie/base.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdint.h>

#if defined(PETSC_USE_COMPLEX) || !defined(PETSC_USE_REAL_DOUBLE)
#error "coterie needs a PETSc with real scalars in double precision"
#endif

/* Marks a function that the GPU's kernels call too. Its header keeps to what C and C++ share. */
#ifdef __CUDACC__
#define COTERIE_PORTABLE __host__ __device__
#else
#define COTERIE_PORTABLE
#endif

/* States what the code relies on. The sanitized build checks it, on any thread, and other builds only compile it. */
#if defined(COTERIE_CHECKED) && !defined(__CUDACC__)
#undef NDEBUG
#include <assert.h>
#define CoterieAssert(condition) assert(condition)
enum { COTERIE_CHECKS = true };
#else
#define CoterieAssert(condition) ((void)sizeof(!(condition)))
enum { COTERIE_CHECKS = false };
#endif

/* Three kinds of index: a node's position in the whole graph is a PetscInt, a position among one rank's nodes and
   ghosts is a CoterieLocal, and anything that counts edges or bytes is an int64_t. */
typedef int32_t CoterieLocal;
#define COTERIE_LOCAL_MAX INT32_MAX

/* Collective. Reduce in place. */
static inline PetscErrorCode CoterieAllreduce(MPI_Comm comm, void *values, int count, MPI_Datatype type, MPI_Op op)
{
  PetscFunctionBegin;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, values, count, type, op, comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Collective. Makes the flag true everywhere if it is true anywhere. */
static inline PetscErrorCode CoterieAny(MPI_Comm comm, bool *flag)
{
  return CoterieAllreduce(comm, flag, 1, MPI_C_BOOL, MPI_LOR);
}

/* Collective. The sum of `count` over the lower ranks, and over all. Either output may be NULL. */
static inline PetscErrorCode CoteriePrefixSum(MPI_Comm comm, int64_t count, int64_t *before, int64_t *total)
{
  PetscFunctionBegin;
  if (before) {
    PetscCallMPI(MPI_Scan(&count, before, 1, MPI_INT64_T, MPI_SUM, comm));
    *before -= count;
  }
  if (total) PetscCallMPI(MPI_Allreduce(&count, total, 1, MPI_INT64_T, MPI_SUM, comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Where part `part` of `parts` nearly equal ones starts among `total` items. */
static inline int64_t CoterieEvenStart(int64_t total, int64_t part, int64_t parts)
{
  return total / parts * part + PetscMin(part, total % parts);
}
