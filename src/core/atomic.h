/* Atomic operations on integers, for the CPU's threads and a GPU's alike. They order nothing else. Those that change a
   value return the one before. COTERIE_DEVICE marks a function that uses them, and is compiled for both. */
#pragma once

#include "core/base.h"

#ifndef __CUDACC__
#define COTERIE_DEVICE static inline

#define CoterieAtomicAdd(at, value)               __atomic_fetch_add(at, value, __ATOMIC_RELAXED)
#define CoterieAtomicSwap(at, value)              __atomic_exchange_n(at, value, __ATOMIC_RELAXED)
#define CoterieAtomicReplace(at, expected, value) __sync_val_compare_and_swap(at, expected, value)
#define CoterieAtomicLoad(at)                     __atomic_load_n(at, __ATOMIC_RELAXED)
#define CoterieAtomicStore(at, value)             __atomic_store_n(at, value, __ATOMIC_RELAXED)
#else
#define COTERIE_DEVICE static __device__ __forceinline__

template <typename Value> COTERIE_DEVICE Value CoterieAtomicAdd(Value *at, int64_t value)
{
  if constexpr (sizeof(Value) == 4) return (Value)atomicAdd((unsigned *)at, (unsigned)value);
  else return (Value)atomicAdd((unsigned long long *)at, (unsigned long long)value);
}

COTERIE_DEVICE int64_t CoterieAtomicSwap(int64_t *at, int64_t value)
{
  return (int64_t)atomicExch((unsigned long long *)at, (unsigned long long)value);
}

template <typename Value> COTERIE_DEVICE Value CoterieAtomicReplace(Value *at, int64_t expected, int64_t value)
{
  if constexpr (sizeof(Value) == 4) return (Value)atomicCAS((unsigned *)at, (unsigned)expected, (unsigned)value);
  else return (Value)atomicCAS((unsigned long long *)at, (unsigned long long)expected, (unsigned long long)value);
}

template <typename Value> COTERIE_DEVICE Value CoterieAtomicLoad(const Value *at)
{
  return *(const volatile Value *)at;
}

template <typename Value> COTERIE_DEVICE void CoterieAtomicStore(Value *at, int64_t value)
{
  *(volatile Value *)at = (Value)value;
}
#endif
