/* Loops on all of a rank's threads, with OpenMP.

   PETSc's allocator and error stack are not thread-safe. So allocate before a loop, with scratch memory for each of
   CoterieThreads() threads, and call neither PetscCall() nor MPI inside it. core/growing.h is the one exception.

   No result may depend on the number of threads. Integers may be added in any order, by a reduction clause or
   atomically. Reals are added up in chunks that the data decides, and the chunks' sums are then added in order. */
#pragma once

#include "core/atomic.h"

#include <coterie/threads.h>
#include <omp.h>

/* Waking the threads costs about as much as this many simple steps. */
enum { COTERIE_LEAST_THREADED_WORK = 1 << 14 };

/* That, unless -coterie_threaded_work lowers it so that tests reach the threads with small inputs. */
extern int64_t CoterieLeastThreadedWork;

/* One thread or all: libgomp ends the threads that a smaller team leaves over. */
static inline int CoterieThreadsFor(int64_t work)
{
  return work < CoterieLeastThreadedWork ? 1 : CoterieThreads();
}

/* The caller's number in its team, below CoterieThreads(). */
static inline int CoterieThread(void)
{
  return omp_get_thread_num();
}

#define COTERIE_PRAGMA(...) _Pragma(#__VA_ARGS__)

/* These stand before a `for` loop of about `work` simple steps in all, and may be given further clauses:

     COTERIE_PARALLEL_FOR(n, reduction(+ : sum))
     for (int64_t i = 0; i < n; i++) sum += count[i];

   The first gives each thread one run of the items. The second is for items of uneven cost, such as rows, and hands
   them out `grain` at a time. The body does not take on the instruction set of a COTERIE_VECTORIZED function around it,
   so it should call one. */
#define COTERIE_PARALLEL_FOR(work, ...)                                                                                \
  COTERIE_PRAGMA(omp parallel for num_threads(CoterieThreadsFor(work)) schedule(static) __VA_ARGS__)
#define COTERIE_PARALLEL_FOR_UNEVEN(grain, work, ...)                                                                  \
  COTERIE_PRAGMA(omp parallel for num_threads(CoterieThreadsFor(work)) schedule(dynamic, grain) __VA_ARGS__)

/* A grain for loops over rows. */
enum { COTERIE_ROW_GRAIN = 512 };

/* The number of chunks of `size` items that hold `count` items, and where one of them ends. */
static inline int64_t CoterieChunkCount(int64_t count, int64_t size)
{
  return (count + size - 1) / size;
}

static inline int64_t CoterieChunkEnd(int64_t count, int64_t size, int64_t chunk)
{
  return PetscMin((chunk + 1) * size, count);
}

/* Replaces each value by the sum of those before it, and returns the sum of all. */
int64_t CoterieScan(int64_t count, int64_t values[]);

/* memset() and memcpy() on all threads, which also share the cost of fresh pages. With 0 bytes, a block may be NULL. */
void CoterieFill(void *block, int byte, size_t bytes);
void CoterieCopy(void *to, const void *from, size_t bytes);
