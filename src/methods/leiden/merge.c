/* Fewer communities. In each round every community names the neighbour that it would gain most with, and the best of
   those merges are made. Both ends rank an edge alike, so the named edges form a forest. */
#include "core/sort.h"
#include "core/tally.h"
#include "methods/leiden/search.h"

/* A round makes one in this many of the merges that remain, so the last ones are strictly greedy. */
enum { CAUTION = 4 };

typedef struct {
  uint64_t key, position; /* the lowest key is the best */
} Ranked;

static PetscErrorCode NameBestNeighbors(const CoterieLevel *level, double resolution, PetscInt target[], Ranked offer[])
{
  const double scale = resolution / (double)level->totalDegree;
  int64_t     *degree;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(level->n + level->ghostCount + 1, &degree));
  PetscCall(PetscArraycpy(degree, level->degree, level->n));
  PetscCall(CoterieLayoutFetch(level->layout, sizeof(int64_t), level->degree, level->ghostCount, level->ghost,
                               degree + level->n));
  for (CoterieLocal i = 0; i < level->n; i++) {
    target[i] = -1;
    offer[i] = (Ranked){UINT64_MAX, (uint64_t)(level->layout->rstart + i)};
    for (int64_t e = level->offset[i]; e < level->offset[i + 1]; e++) {
      const PetscInt other = CoterieLevelPosition(level, level->neighbor[e]);
      const double   gain = (double)CoterieWeightAt(level->weight, level->weightSize, e) -
                          scale * ((double)degree[i] * (double)degree[level->neighbor[e]]);
      const uint64_t key = ~((uint64_t)CoterieOrderedBits(gain) ^ COTERIE_SIGN_BIT);

      if (key > offer[i].key || (key == offer[i].key && other > target[i])) continue;
      offer[i].key = key;
      target[i] = other;
    }
  }
  PetscCall(PetscFree(degree));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The last of the `wanted` best offers, or of them all. */
static PetscErrorCode FindCutoff(const CoterieLevel *level, const PetscInt target[], const Ranked offer[],
                                 int64_t wanted, Ranked *cutoff)
{
  CoterieBuffer offers = {0};
  int64_t       before, total;

  PetscFunctionBegin;
  for (CoterieLocal i = 0; i < level->n; i++) {
    if (target[i] >= 0) PetscCall(CoterieBufferPush(&offers, &offer[i]));
  }
  PetscCall(CoterieSort(level->comm, &offers, sizeof(Ranked), 2));
  PetscCall(CoteriePrefixSum(level->comm, CoterieBufferCount(&offers, Ranked), &before, &total));
  const int64_t last = PetscMin(wanted, total) - 1 - before;
  *cutoff = last >= 0 && last < CoterieBufferCount(&offers, Ranked) ? ((Ranked *)offers.data)[last] : (Ranked){0};
  PetscCall(CoterieAllreduce(level->comm, cutoff, 2, MPI_UINT64_T, MPI_SUM));
  PetscCall(CoterieBufferClear(&offers));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode NumberRoots(const CoterieLevel *level, PetscInt parent[], PetscInt *count)
{
  PetscInt *above;
  bool     *root;

  PetscFunctionBegin;
  PetscCall(PetscMalloc2(level->n, &above, level->n, &root));
  for (bool changed = true; changed;) {
    PetscCall(CoterieLayoutFetchShared(level->layout, sizeof(PetscInt), parent, level->n, parent, above));
    changed = false;
    for (CoterieLocal i = 0; i < level->n; i++) {
      changed |= parent[i] != above[i];
      parent[i] = above[i];
      root[i] = parent[i] == level->layout->rstart + i;
    }
    PetscCall(CoterieAny(level->comm, &changed));
  }
  PetscCall(CoterieLevelNumber(level, root, parent, count));
  PetscCall(PetscFree2(above, root));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ChooseMerges(const CoterieLevel *level, double resolution, int64_t wanted, PetscInt coarse[],
                                   PetscInt *count)
{
  PetscInt *answer;
  Ranked   *offer, cutoff;

  PetscFunctionBegin;
  PetscCall(PetscMalloc2(level->n, &answer, level->n, &offer));
  PetscCall(NameBestNeighbors(level, resolution, coarse, offer));
  PetscCall(CoterieLayoutFetch(level->layout, sizeof(PetscInt), coarse, level->n, coarse, answer));
  for (CoterieLocal i = 0; i < level->n; i++) {
    if (coarse[i] > level->layout->rstart + i && answer[i] == level->layout->rstart + i) coarse[i] = -1;
  }
  PetscCall(FindCutoff(level, coarse, offer, wanted, &cutoff));
  for (CoterieLocal i = 0; i < level->n; i++) {
    const bool taken =
        offer[i].key < cutoff.key || (offer[i].key == cutoff.key && offer[i].position <= cutoff.position);

    if (coarse[i] < 0 || !taken) coarse[i] = level->layout->rstart + i;
  }
  PetscCall(PetscFree2(answer, offer));
  PetscCall(NumberRoots(level, coarse, count));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Of components in decreasing order of degree, the first that is no larger than an even share of what remains. */
static PetscErrorCode FindFirstShared(const CoterieLevel *level, PetscInt k, const CoterieBuffer *sorted, int64_t rank,
                                      int64_t before, int64_t *first, int64_t *degreeBefore)
{
  const Ranked *item = sorted->data;
  int64_t       found[2] = {INT64_MAX, INT64_MAX}; /* both grow along the order, so their minima belong together */

  PetscFunctionBegin;
  for (int64_t i = 0; i < CoterieBufferCount(sorted, Ranked) && rank + i < k; before += (int64_t)~item[i++].key) {
    const int64_t share = (level->totalDegree - before) / (k - rank - i);

    if (rank + i < k - 1 && ((int64_t)~item[i].key > share || !share)) continue;
    found[0] = rank + i;
    found[1] = before;
    break;
  }
  PetscCall(CoterieAllreduce(level->comm, found, 2, MPI_INT64_T, MPI_MIN));
  *first = found[0];
  *degreeBefore = found[1];
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Packs nodes into k communities of even degree, whatever their edges. Large ones stay alone; the rest are cut into
 * runs. */
static PetscErrorCode Pack(const CoterieLevel *level, PetscInt k, PetscInt coarse[])
{
  CoterieBuffer sorted = {0};
  int64_t       rank, before = 0, first = 0, degreeBefore = 0, *bin, *ownBin;
  PetscInt     *position;

  PetscFunctionBegin;
  for (CoterieLocal i = 0; i < level->n; i++) {
    const Ranked item = {~(uint64_t)level->degree[i], (uint64_t)(level->layout->rstart + i)};

    PetscCall(CoterieBufferPush(&sorted, &item));
  }
  PetscCall(CoterieSort(level->comm, &sorted, sizeof(Ranked), 2));
  const Ranked *item = sorted.data;
  const int64_t count = CoterieBufferCount(&sorted, Ranked);
  for (int64_t i = 0; i < count; i++) before += (int64_t)~item[i].key;
  PetscCall(CoteriePrefixSum(level->comm, count, &rank, NULL));
  PetscCall(CoteriePrefixSum(level->comm, before, &before, NULL));
  PetscCall(FindFirstShared(level, k, &sorted, rank, before, &first, &degreeBefore));
  const int64_t share = PetscMax(1, (level->totalDegree - degreeBefore) / (k - first));
  PetscCall(PetscCalloc3(count, &position, count, &bin, level->n, &ownBin));
  for (int64_t i = 0; i < count; before += (int64_t)~item[i++].key) {
    position[i] = (PetscInt)item[i].position;
    const int64_t middle = before - degreeBefore + (int64_t)~item[i].key / 2;
    bin[i] = rank + i < first ? rank + i : PetscMin(first + middle / share, k - 1);
  }
  PetscCall(CoterieLayoutCombine(level->layout, sizeof(int64_t), CoterieCombineSum, count, position, bin, ownBin));
  for (CoterieLocal i = 0; i < level->n; i++) coarse[i] = (PetscInt)ownBin[i];
  PetscCall(PetscFree3(position, bin, ownBin));
  PetscCall(CoterieBufferClear(&sorted));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CountLinked(const CoterieLevel *level, int64_t *linked)
{
  int64_t own = 0;

  for (CoterieLocal i = 0; i < level->n; i++) own += level->offset[i + 1] > level->offset[i];
  return CoteriePrefixSum(level->comm, own, NULL, linked);
}

PetscErrorCode CoterieSearchMerge(CoterieSearch *search, PetscInt k, PetscInt mostLinked, CoterieSolution *solution)
{
  CoterieSolution merges = {0};
  CoterieLevel    level, next;
  int64_t         linked;

  PetscFunctionBegin;
  PetscCall(CoterieSolutionContract(solution, solution->depth, &search->top, &(PetscInt *){NULL}, &level));
  while (level.layout->N > k) {
    PetscInt *coarse, count = k;

    PetscCall(PetscMalloc1(level.n + 1, &coarse));
    PetscCall(CountLinked(&level, &linked));
    const int64_t surplus = PetscMin(level.layout->N - k, linked - mostLinked);
    if (surplus <= 0) PetscCall(Pack(&level, k, coarse));
    else PetscCall(ChooseMerges(&level, search->resolution, (surplus + CAUTION - 1) / CAUTION, coarse, &count));
    PetscCall(CoterieLevelContract(&level, coarse, count, &(PetscInt *){NULL}, &next));
    PetscCall(CoterieSolutionFold(&merges, level.layout, &coarse, count));
    PetscCall(CoterieLevelClear(&level));
    level = next;
  }
  PetscCall(CoterieLevelModularity(&level, search->resolution, &merges.modularity));
  PetscCall(CoterieSolutionJoin(solution, &merges));
  PetscCall(CoterieLevelClear(&level));
  PetscFunctionReturn(PETSC_SUCCESS);
}
