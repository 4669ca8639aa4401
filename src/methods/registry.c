#include "methods/method.h"

extern const CoterieMethod CoterieLeiden, CoterieSpectral, CoterieOja, CoterieDhnn, CoteriePropagate, CoterieClusterNet,
    CoterieNocd;

static const CoterieMethod *const methods[] = {&CoterieLeiden,    &CoterieSpectral,   &CoterieOja,  &CoterieDhnn,
                                               &CoteriePropagate, &CoterieClusterNet, &CoterieNocd, NULL};

const CoterieMethod *CoterieMethodAt(int i)
{
  return methods[i];
}
