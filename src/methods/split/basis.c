/* SLEPc makes one BLAS call for each operation on its basis, and BLAS has one thread. These take the place of the four
   that a Krylov-Schur iteration spends its time in, and make a call for each chunk of rows. */
#include "methods/split/basis.h"

#include "core/threads.h"

#include <petscblaslapack.h>
#include <slepc/private/bvimpl.h>

#define COLUMNS_NAME "CoterieColumns"

/* Short chunks keep the restart's product in the cache, and long ones let the processor fetch ahead. */
enum { RESTART_ROWS = 512, CHUNK_ROWS = 8192 };

static const PetscBLASInt contiguous = 1;
static const double       zero = 0, one = 1;

typedef CoterieBasisColumns Columns;

/* The columns that an operation works on. */
static PetscErrorCode GetActive(BV basis, Columns *active)
{
  PetscContainer container;
  Columns       *all;

  PetscFunctionBegin;
  PetscCall(PetscObjectQuery((PetscObject)basis, COLUMNS_NAME, (PetscObject *)&container));
  PetscCall(PetscContainerGetPointer(container, (void **)&all));
  *active = (Columns){basis->n ? all->first + (int64_t)basis->l * all->stride : NULL, all->stride,
                      (PetscBLASInt)(basis->k - basis->l)};
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscBLASInt RowsFrom(BV basis, int64_t row, int most)
{
  return (PetscBLASInt)PetscMin(basis->n - row, most);
}

/* In this and the next, the coefficients are in the basis's own buffer if none are given. */
static PetscErrorCode DotWithVector(BV basis, Vec vector, double given[])
{
  const int64_t chunks = CoterieChunkCount(basis->n, CHUNK_ROWS);
  const double *y;
  double       *dot = given, *parts;
  Columns       active;

  PetscFunctionBegin;
  PetscCall(GetActive(basis, &active));
  PetscCall(PetscCalloc1(chunks * active.count, &parts));
  PetscCall(VecGetArrayRead(vector, &y));
  COTERIE_PARALLEL_FOR(basis->n)
  for (int64_t chunk = 0; chunk < chunks; chunk++) {
    const int64_t      row = chunk * CHUNK_ROWS;
    const PetscBLASInt rows = RowsFrom(basis, row, CHUNK_ROWS);

    if (active.count)
      BLASgemv_("T", &rows, &active.count, &one, active.first + row, &active.stride, y + row, &contiguous, &zero,
                parts + chunk * active.count, &contiguous);
  }
  PetscCall(VecRestoreArrayRead(vector, &y));
  if (!given) PetscCall(VecGetArray(basis->buffer, &dot));
  for (int64_t c = 0; c < active.count; c++) {
    dot[c] = 0;
    for (int64_t chunk = 0; chunk < chunks; chunk++) dot[c] += parts[chunk * active.count + c];
  }
  PetscCall(CoterieAllreduce(PetscObjectComm((PetscObject)basis), dot, (int)active.count, MPI_DOUBLE, MPI_SUM));
  if (!given) PetscCall(VecRestoreArray(basis->buffer, &dot));
  PetscCall(PetscFree(parts));
  PetscCall(PetscLogFlops(2.0 * basis->n * active.count));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* y = beta y + alpha V coefficients. */
static PetscErrorCode CombineIntoVector(BV basis, double alpha, double beta, Vec vector, double given[])
{
  double *y, *coefficients = given;
  Columns active;

  PetscFunctionBegin;
  PetscCall(GetActive(basis, &active));
  PetscCall(VecGetArray(vector, &y));
  if (!given) PetscCall(VecGetArray(basis->buffer, &coefficients));
  COTERIE_PARALLEL_FOR(basis->n)
  for (int64_t row = 0; row < basis->n; row += CHUNK_ROWS) {
    const PetscBLASInt rows = RowsFrom(basis, row, CHUNK_ROWS);

    BLASgemv_("N", &rows, &active.count, &alpha, active.first + row, &active.stride, coefficients, &contiguous, &beta,
              y + row, &contiguous);
  }
  if (!given) PetscCall(VecRestoreArray(basis->buffer, &coefficients));
  PetscCall(VecRestoreArray(vector, &y));
  PetscCall(PetscLogFlops(2.0 * basis->n * active.count));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Columns `start` to `end` - 1 become those of V times the matrix. */
static PetscErrorCode CombineInPlace(BV basis, Mat matrix, PetscInt start, PetscInt end)
{
  const PetscBLASInt width = (PetscBLASInt)(end - start);
  const double      *q;
  double            *scratch;
  PetscInt           leading;
  Columns            active;

  PetscFunctionBegin;
  if (width <= 0) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(GetActive(basis, &active));
  PetscCall(PetscMalloc1((int64_t)CoterieThreadsFor(basis->n) * RESTART_ROWS * width, &scratch));
  PetscCall(MatDenseGetLDA(matrix, &leading));
  PetscCall(MatDenseGetArrayRead(matrix, &q));
  COTERIE_PARALLEL_FOR(basis->n)
  for (int64_t row = 0; row < basis->n; row += RESTART_ROWS) {
    const PetscBLASInt rows = RowsFrom(basis, row, RESTART_ROWS), qStride = (PetscBLASInt)leading;
    double            *product = scratch + (int64_t)CoterieThread() * RESTART_ROWS * width;

    BLASgemm_("N", "N", &rows, &width, &active.count, &one, active.first + row, &active.stride,
              q + start * leading + basis->l, &qStride, &zero, product, &rows);
    for (int64_t c = 0; c < width; c++)
      memcpy(active.first + (start - basis->l + c) * active.stride + row, product + c * rows, rows * sizeof(double));
  }
  PetscCall(MatDenseRestoreArrayRead(matrix, &q));
  PetscCall(PetscFree(scratch));
  PetscCall(PetscLogFlops(2.0 * basis->n * active.count * width));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A negative column stands for all the active ones. */
static PetscErrorCode Scale(BV basis, PetscInt column, double factor)
{
  Columns active;

  PetscFunctionBegin;
  PetscCall(GetActive(basis, &active));
  for (int64_t c = 0; basis->n && c < (column < 0 ? active.count : 1); c++) {
    double *x = active.first + (column < 0 ? c : column - basis->l) * active.stride;

    COTERIE_PARALLEL_FOR(basis->n, firstprivate(factor))
    for (int64_t i = 0; i < basis->n; i++) x[i] *= factor;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindColumn(BV basis, PetscInt column, double **start)
{
  Vec     vector;
  double *values;

  PetscFunctionBegin;
  PetscCall(BVGetColumn(basis, column, &vector));
  PetscCall(VecGetArray(vector, &values));
  *start = values;
  PetscCall(VecRestoreArray(vector, &values));
  PetscCall(BVRestoreColumn(basis, column, &vector));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The distance between columns is measured, since only later releases of SLEPc tell it. */
PetscErrorCode CoterieThreadBasis(EPS eps, CoterieBasisColumns *columns)
{
  PetscContainer container;
  PetscBool      isKrylovSchur, isOneArray;
  double        *second;
  BV             basis;

  PetscFunctionBegin;
  PetscCall(EPSGetBV(eps, &basis));
  PetscCall(PetscObjectTypeCompare((PetscObject)eps, EPSKRYLOVSCHUR, &isKrylovSchur));
  PetscCall(PetscObjectTypeCompareAny((PetscObject)basis, &isOneArray, BVSVEC, BVMAT, BVCONTIGUOUS, ""));
  if (!isKrylovSchur || !isOneArray || basis->nc || basis->matrix) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(FindColumn(basis, 0, &columns->first));
  PetscCall(FindColumn(basis, 1, &second));
  columns->stride = (PetscBLASInt)(second - columns->first);
  PetscCall(PetscContainerCreate(PETSC_COMM_SELF, &container));
  PetscCall(PetscContainerSetPointer(container, columns));
  PetscCall(PetscObjectCompose((PetscObject)basis, COLUMNS_NAME, (PetscObject)container));
  PetscCall(PetscContainerDestroy(&container));
  basis->ops->dotvec = DotWithVector;
  basis->ops->multvec = CombineIntoVector;
  basis->ops->multinplace = CombineInPlace;
  basis->ops->scale = Scale;
  PetscFunctionReturn(PETSC_SUCCESS);
}
