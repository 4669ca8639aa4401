#include "methods/method.h"

__attribute__((weak)) extern const CoterieMethod CoterieLeiden, CoterieSpectral, CoterieOja, CoterieDhnn,
    CoteriePropagate, CoterieClusterNet, CoterieNocd;

const CoterieMethod *CoterieMethodAt(int i)
{
  const CoterieMethod *const methods[] = {&CoterieLeiden,    &CoterieDhnn,       &CoterieSpectral, &CoterieOja,
                                          &CoteriePropagate, &CoterieClusterNet, &CoterieNocd};

  for (size_t m = 0; m < PETSC_STATIC_ARRAY_LENGTH(methods); m++) {
    if (methods[m] && i-- == 0) return methods[m];
  }
  return NULL;
}
