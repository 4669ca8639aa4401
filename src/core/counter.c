#include "core/counter.h"

void CoterieCountPlaces(const CoterieIntegers *places, int64_t sums[])
{
  const int64_t count = CoterieIntegersCount(places);
  const int     parts = CoterieThreadsFor(count);

  COTERIE_PARALLEL_FOR(count)
  for (int p = 0; p < parts; p++) {
    const CoterieIntegers list = *places;
    CoterieCounter        counter;

    CoterieCounterOpen(&counter, sums);
    for (int64_t i = CoterieEvenStart(count, p, parts), end = CoterieEvenStart(count, p + 1, parts); i < end; i++)
      CoterieCounterAdd(&counter, CoterieIntegersGet(&list, i), 1);
    CoterieCounterClose(&counter);
  }
}
