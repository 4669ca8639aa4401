/* Counter-based random numbers. Keyed by what they are for and never by rank, they are the same on any rank count. */
#pragma once

#include "core/base.h"

#include <Random123/philox.h>

/* 64 bits that depend on all three arguments; `item` is usually a node's position. */
static inline uint64_t CoterieRandom(uint64_t seed, uint64_t item, uint64_t step)
{
  const philox2x64_ctr_t counter = {{item, step}};
  const philox2x64_key_t key = {{seed}};

  return philox2x64(counter, key).v[0];
}

/* An independent seed for one purpose. */
static inline uint64_t CoterieSubseed(uint64_t seed, uint64_t purpose)
{
  return CoterieRandom(seed, UINT64_MAX, purpose);
}

/* In [0, 1). */
static inline double CoterieRandomUniform(uint64_t seed, uint64_t item, uint64_t step)
{
  return (double)(CoterieRandom(seed, item, step) >> 11) * 0x1p-53;
}

/* In [0, bound). */
static inline uint64_t CoterieRandomBelow(uint64_t seed, uint64_t item, uint64_t step, uint64_t bound)
{
  uint64_t high;

  (void)mulhilo64(CoterieRandom(seed, item, step), bound, &high);
  return high;
}
