/* Adds to an array of sums that threads share. Each thread has a counter of its own, which holds back what it adds to
   recent places. So a place that many items add to is seldom written, and any other is fetched before it is. */
#pragma once

#include "core/integers.h"
#include "core/threads.h"

enum { COTERIE_COUNTER_SLOTS = 1024 };

typedef struct {
  int64_t *sums;
  bool     shared;
  struct {
    int64_t place, held;
  } slot[COTERIE_COUNTER_SLOTS];
} CoterieCounter;

/* Inside the loop on threads. */
static inline void CoterieCounterOpen(CoterieCounter *counter, int64_t sums[])
{
  counter->sums = sums;
  counter->shared = omp_get_num_threads() > 1;
  if (counter->shared) memset(counter->slot, 0, sizeof(counter->slot));
}

static inline void CoterieCounterRelease(CoterieCounter *counter, int64_t s)
{
  if (counter->slot[s].held) CoterieAtomicAdd(&counter->sums[counter->slot[s].place], counter->slot[s].held);
  counter->slot[s].held = 0;
}

static inline void CoterieCounterHold(CoterieCounter *counter, int64_t place, int64_t value)
{
  const int64_t s = place & (COTERIE_COUNTER_SLOTS - 1);

  if (counter->slot[s].place != place) {
    CoterieCounterRelease(counter, s);
    counter->slot[s].place = place;
    __builtin_prefetch(&counter->sums[place], 1);
  }
  counter->slot[s].held += value;
}

static inline void CoterieCounterAdd(CoterieCounter *counter, int64_t place, int64_t value)
{
  if (counter->shared) CoterieCounterHold(counter, place, value);
  else counter->sums[place] += value;
}

/* Adds 1 at each of the places from `first` to before `end`. */
void CoterieCounterAddOnes(CoterieCounter *counter, CoterieIntegers places, int64_t first, int64_t end);

/* The sums are complete once every thread has closed its counter. */
static inline void CoterieCounterClose(CoterieCounter *counter)
{
  for (int64_t s = 0; counter->shared && s < COTERIE_COUNTER_SLOTS; s++) CoterieCounterRelease(counter, s);
}

/* Lowers an integer that threads share to `value`, if it is higher. */
#define CoterieAtomicLower(at, value)                                                                                  \
  for (__typeof__(*(at)) seen_ = CoterieAtomicLoad(at);                                                                \
       (value) < seen_ && !__atomic_compare_exchange_n(at, &seen_, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED);)  \
  continue

/* Not collective. Adds 1 to the sum at each of the places, on all threads. */
void CoterieCountPlaces(const CoterieIntegers *places, int64_t sums[]);
