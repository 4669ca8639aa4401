#include "core/sum.h"

#include "core/threads.h"

#include <float.h>

/* Four digits of 20 bits each leave an int64_t room for 2^43 terms. */
enum { DIGITS = 4, DIGIT_BITS = 20 };

PetscErrorCode CoterieExactSum(MPI_Comm comm, int64_t count, const double terms[], double *sum)
{
  int64_t digits[DIGITS] = {0};
  double  largest = 0;
  int     exponent;

  PetscFunctionBegin;
  COTERIE_PARALLEL_FOR(count, reduction(max : largest))
  for (int64_t i = 0; i < count; i++) largest = PetscMax(largest, fabs(terms[i]));
  PetscCall(CoterieAllreduce(comm, &largest, 1, MPI_DOUBLE, MPI_MAX));
  *sum = largest;
  if (!isfinite(largest)) PetscFunctionReturn(PETSC_SUCCESS);
  (void)frexp(largest, &exponent);
  exponent = PetscMax(exponent, DBL_MIN_EXP);
  const double scale = ldexp(1, -exponent);
  COTERIE_PARALLEL_FOR(count, reduction(+ : digits))
  for (int64_t i = 0; i < count; i++) {
    double rest = terms[i] * scale;

    for (int d = 0; d < DIGITS && rest != 0; d++) {
      const int64_t digit = (int64_t)(rest *= 1 << DIGIT_BITS);

      digits[d] += digit;
      rest -= (double)digit;
    }
  }
  PetscCall(CoterieAllreduce(comm, digits, DIGITS, MPI_INT64_T, MPI_SUM));
  *sum = 0;
  for (int d = DIGITS - 1; d >= 0; d--) *sum = (*sum + (double)digits[d]) / (1 << DIGIT_BITS);
  *sum = ldexp(*sum, exponent);
  PetscFunctionReturn(PETSC_SUCCESS);
}
