#include "core/counter.h"

void CoterieCounterAddOnes(CoterieCounter *counter, CoterieIntegers places, int64_t first, int64_t end)
{
  int64_t *const sums = counter->sums;

  if (counter->shared) {
    for (int64_t i = first; i < end; i++) CoterieCounterHold(counter, CoterieIntegersGet(&places, i), 1);
  } else {
    for (int64_t i = first; i < end; i++) sums[CoterieIntegersGet(&places, i)]++;
  }
}

void CoterieCountPlaces(const CoterieIntegers *places, int64_t sums[])
{
  const int64_t count = CoterieIntegersCount(places);
  const int     parts = CoterieThreadsFor(count);

  COTERIE_PARALLEL_FOR(count)
  for (int p = 0; p < parts; p++) {
    CoterieCounter counter;

    CoterieCounterOpen(&counter, sums);
    CoterieCounterAddOnes(&counter, *places, CoterieEvenStart(count, p, parts), CoterieEvenStart(count, p + 1, parts));
    CoterieCounterClose(&counter);
  }
}
