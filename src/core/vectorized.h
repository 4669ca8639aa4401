/* Hot loops that compile for any processor. */
#pragma once

#include "core/base.h"

/* Compiles a function once for each instruction set, and lets the loader choose, which is too early for
   ThreadSanitizer. The function must be static, since clang 14 gives it a name that other files do not find. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__SANITIZE_THREAD__)
#define COTERIE_VECTORIZED __attribute__((target_clones("avx2", "default")))
#else
#define COTERIE_VECTORIZED
#endif

/* For the parts of such a function: only inlined do they take on its instruction set and its constants. */
#define COTERIE_INLINED static inline __attribute__((always_inline))
