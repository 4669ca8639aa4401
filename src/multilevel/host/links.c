#include "multilevel/host/links.h"

/* A row is too long for a thread's own table if it has more entries than this, and than a share of the thread's work.
   The padding keeps two threads' arrays out of one cache line. */
enum { ALWAYS_PRIVATE = 1 << 16, PRIVATE_SHARE = 16, PADDING = 32 };

static int64_t CountPlaces(PetscInt labels, int64_t longestRow)
{
  return CoterieLinksAreDirect(labels, longestRow) ? labels : INT64_C(1) << CoterieLinksBits(longestRow);
}

static int64_t LongestRowOf(const CoterieLinksPool *pool, int table, int64_t longestRow)
{
  if (table < pool->threads) return pool->longestPrivate;
  return longestRow > pool->longestPrivate ? longestRow : 0;
}

PetscErrorCode CoterieLinksPoolOpen(PetscInt labels, int64_t longestRow, int64_t work, bool hasLists,
                                    CoterieLinksPool *pool)
{
  const int threads = CoterieThreadsFor(work);

  PetscFunctionBegin;
  PetscCheck(CountPlaces(labels, longestRow) <= UINT32_MAX, PETSC_COMM_SELF, PETSC_ERR_SUP,
             "a node has 2^31 neighbours, which is too many");
  *pool = (CoterieLinksPool){threads, .longestPrivate = longestRow};
  if (threads > 1)
    pool->longestPrivate = PetscMin(longestRow, PetscMax(ALWAYS_PRIVATE, work / threads / PRIVATE_SHARE));
  omp_init_lock(&pool->lock);
  PetscCall(PetscCalloc1(threads + 1, &pool->links));
  for (int t = 0; t <= threads; t++) {
    const int64_t longest = LongestRowOf(pool, t, longestRow);
    CoterieLinks *links = &pool->links[t];

    links->labels = labels;
    PetscCall(PetscMalloc3(CountPlaces(labels, longest) + PADDING, &links->link, PetscMin(labels, longest) + PADDING,
                           &links->used, hasLists ? longest + PADDING : 0, &links->list));
  }
  COTERIE_PARALLEL_FOR(work)
  for (int t = 0; t <= threads; t++) {
    CoterieLink *link = pool->links[t].link;

    for (int64_t p = CountPlaces(labels, LongestRowOf(pool, t, longestRow)) - 1; p >= 0; p--)
      link[p] = (CoterieLink){.label = -1};
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieLinksPoolClose(CoterieLinksPool *pool)
{
  PetscFunctionBegin;
  for (int t = 0; t <= pool->threads; t++)
    PetscCall(PetscFree3(pool->links[t].link, pool->links[t].used, pool->links[t].list));
  PetscCall(PetscFree(pool->links));
  omp_destroy_lock(&pool->lock);
  PetscFunctionReturn(PETSC_SUCCESS);
}
