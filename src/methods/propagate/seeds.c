#include "methods/propagate/seeds.h"

#include "core/random.h"
#include "core/threads.h"
#include "methods/propagate/flood.h"

/* Picks the nodes with the largest keys, by one key after another, and at last the first. */
typedef enum { OUT, TIED, IN } Standing;

typedef struct {
  CoterieGraph graph;
  int64_t      places; /* left for the tied nodes */
  uint8_t     *standing;
  uint64_t    *key;
} Selection;

static PetscErrorCode SelectionOpen(CoterieGraph graph, int64_t count, Selection *s)
{
  PetscFunctionBegin;
  *s = (Selection){.graph = graph, .places = count};
  PetscCall(PetscMalloc2(graph->n, &s->key, graph->n, &s->standing));
  for (CoterieLocal i = 0; i < graph->n; i++) s->standing[i] = TIED;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A radix selection on the lowest `bytes` of the keys. */
static PetscErrorCode SelectByKey(Selection *s, int bytes)
{
  PetscFunctionBegin;
  for (int shift = 8 * (bytes - 1); shift >= 0 && s->places; shift -= 8) {
    int64_t tied[256] = {0};
    int     cut = 255;

    COTERIE_PARALLEL_FOR(s->graph->n, reduction(+ : tied))
    for (CoterieLocal i = 0; i < s->graph->n; i++) {
      if (s->standing[i] == TIED) tied[s->key[i] >> shift & 255]++;
    }
    PetscCall(CoterieAllreduce(s->graph->comm, tied, 256, MPI_INT64_T, MPI_SUM));
    for (; cut >= 0 && tied[cut] <= s->places; cut--) s->places -= tied[cut];
    COTERIE_PARALLEL_FOR(s->graph->n)
    for (CoterieLocal i = 0; i < s->graph->n; i++) {
      const int digit = (int)(s->key[i] >> shift & 255);

      if (s->standing[i] == TIED) s->standing[i] = TIED + (digit > cut) - (digit < cut);
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Numbers that are not negative compare as their bits do. */
static uint64_t DegreeKey(CoterieGraph graph, CoterieLocal node)
{
  const union {
    double   real;
    uint64_t bits;
  } degree = {fabs(graph->degree[node])};

  return degree.bits;
}

static PetscErrorCode SelectByDegree(Selection *s)
{
  PetscFunctionBegin;
  COTERIE_PARALLEL_FOR(s->graph->n)
  for (CoterieLocal i = 0; i < s->graph->n; i++) s->key[i] = DegreeKey(s->graph, i);
  PetscCall(SelectByKey(s, sizeof(uint64_t)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SelectByTier(Selection *s, const uint8_t tier[])
{
  PetscFunctionBegin;
  COTERIE_PARALLEL_FOR(s->graph->n)
  for (CoterieLocal i = 0; i < s->graph->n; i++) s->key[i] = tier[i];
  PetscCall(SelectByKey(s, 1));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SelectAtRandom(Selection *s, uint64_t randomSeed)
{
  PetscFunctionBegin;
  if (!s->places) PetscFunctionReturn(PETSC_SUCCESS);
  COTERIE_PARALLEL_FOR(s->graph->n)
  for (CoterieLocal i = 0; i < s->graph->n; i++) s->key[i] = CoterieRandom(randomSeed, s->graph->layout->rstart + i, 1);
  PetscCall(SelectByKey(s, sizeof(uint32_t)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CountBefore(const Selection *s, Standing standing, int64_t *before)
{
  int64_t count = 0;

  PetscFunctionBegin;
  COTERIE_PARALLEL_FOR(s->graph->n, reduction(+ : count))
  for (CoterieLocal i = 0; i < s->graph->n; i++) count += s->standing[i] == standing;
  PetscCall(CoteriePrefixSum(s->graph->comm, count, before, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SelectionClose(Selection *s, int32_t seed[])
{
  int64_t before;

  PetscFunctionBegin;
  PetscCall(CountBefore(s, TIED, &before));
  for (CoterieLocal i = 0; i < s->graph->n; i++) {
    if (s->standing[i] == TIED) s->standing[i] = before++ < s->places ? IN : OUT;
  }
  PetscCall(CountBefore(s, IN, &before));
  for (CoterieLocal i = 0; i < s->graph->n; i++) seed[i] = s->standing[i] == IN ? (int32_t)before++ : -1;
  PetscCall(PetscFree2(s->key, s->standing));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieSeedsByDegree(CoterieGraph graph, int32_t count, int32_t seed[])
{
  Selection s;

  PetscFunctionBegin;
  PetscCall(SelectionOpen(graph, count, &s));
  PetscCall(SelectByDegree(&s));
  PetscCall(SelectionClose(&s, seed));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A node's bid to be a seed: TAKEN once it is one, and 0 once one is too near. */
#define TAKEN UINT64_MAX
enum { ROUNDS_BY_DEGREE = 32 };

/* The highest bid among a node and its neighbours. */
static inline uint64_t HighestNear(CoterieGraph graph, const uint64_t bid[], CoterieLocal node)
{
  uint64_t highest = bid[node];

  for (int64_t e = graph->rows->offset[node]; e < graph->rows->offset[node + 1] && highest != TAKEN; e++) {
    if (CoterieGraphWeight(graph, e) > 0) highest = PetscMax(highest, bid[graph->rows->neighbor[e]]);
  }
  return highest;
}

static inline bool IsOpen(uint64_t bid)
{
  return bid && bid != TAKEN;
}

/* One round: an open node becomes a seed if no bid within `hops` is higher. */
static PetscErrorCode Outbid(CoterieGraph graph, int hops, uint64_t bid[], uint64_t near[], bool *open)
{
  PetscFunctionBegin;
  PetscCall(CoterieRowsUpdateGhosts(graph->rows, sizeof(uint64_t), bid));
  COTERIE_PARALLEL_FOR_UNEVEN(COTERIE_ROW_GRAIN, graph->rows->offset[graph->n])
  for (CoterieLocal i = 0; i < graph->n; i++) {
    if (hops == 1 ? IsOpen(bid[i]) : near[i] != TAKEN) near[i] = HighestNear(graph, bid, i);
  }
  if (hops == 2) PetscCall(CoterieRowsUpdateGhosts(graph->rows, sizeof(uint64_t), near));
  bool anyOpen = false;
  COTERIE_PARALLEL_FOR_UNEVEN(COTERIE_ROW_GRAIN, graph->rows->offset[graph->n], reduction(|| : anyOpen))
  for (CoterieLocal i = 0; i < graph->n; i++) {
    if (!IsOpen(bid[i])) continue;
    const uint64_t highest = hops == 1 ? near[i] : HighestNear(graph, near, i);

    if (highest == TAKEN) bid[i] = 0;
    else if (highest == bid[i]) bid[i] = TAKEN;
    else anyOpen = true;
  }
  *open = anyOpen;
  PetscCall(CoterieAny(graph->comm, open));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Adds to the nodes that have a tier, by falling degree, all that are more than `hops` (1 or 2) from any of them, and
   raises the tier of each. Rounds give the set that one pass in order would. Degrees that rise along a path would
   settle two nodes a round, so late rounds ignore them. */
static PetscErrorCode AddTier(CoterieGraph graph, int hops, uint64_t randomSeed, uint8_t tier[], int64_t *count)
{
  const int64_t size = (int64_t)graph->n + graph->rows->ghostCount;
  uint64_t     *bid, *near;
  bool          open = true;

  PetscFunctionBegin;
  PetscCall(PetscCalloc2(size, &bid, size, &near));
  COTERIE_PARALLEL_FOR(graph->n)
  for (CoterieLocal i = 0; i < graph->n; i++)
    bid[i] = tier[i] ? TAKEN
                     : (DegreeKey(graph, i) & ~(uint64_t)UINT32_MAX) |
                           CoterieRandom(randomSeed, graph->layout->rstart + i, 0) >> 32 | 1;
  for (int round = 1; open; round++) {
    PetscCall(Outbid(graph, hops, bid, near, &open));
    for (CoterieLocal i = 0; i < graph->n && round == ROUNDS_BY_DEGREE; i++) {
      if (IsOpen(bid[i])) bid[i] &= UINT32_MAX;
    }
  }
  *count = 0;
  for (CoterieLocal i = 0; i < graph->n; i++) {
    tier[i] += bid[i] == TAKEN;
    *count += bid[i] == TAKEN && (hops == 1 || graph->degree[i] > 0);
  }
  PetscCall(CoterieAllreduce(graph->comm, count, 1, MPI_INT64_T, MPI_SUM));
  PetscCall(PetscFree2(bid, near));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Leaves label 0 on the first seed. Two sweeps from the highest degree find the far end of a long shortest path. */
static PetscErrorCode FindFirstSeed(CoterieGraph graph, int32_t seed[])
{
  int64_t  *hops;
  Selection s;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(graph->n, &hops));
  PetscCall(CoterieSeedsByDegree(graph, 1, seed));
  for (int sweep = 0; sweep < 3; sweep++) {
    const bool last = sweep == 2;

    PetscCall(CoterieFlood(graph, last ? 2 : INT64_MAX, seed, hops));
    PetscCall(SelectionOpen(graph, 1, &s));
    for (CoterieLocal i = 0; i < graph->n; i++)
      s.key[i] = hops[i] < 0 ? 0 : 1 + (last ? DegreeKey(graph, i) : (uint64_t)hops[i]);
    PetscCall(SelectByKey(&s, sizeof(uint64_t)));
    PetscCall(SelectionClose(&s, seed));
  }
  PetscCall(PetscFree(hops));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieSeedsSpread(CoterieGraph graph, int32_t count, uint64_t randomSeed, int32_t seed[])
{
  uint8_t  *tier;
  int64_t   found = 1;
  Selection s;

  PetscFunctionBegin;
  PetscCall(FindFirstSeed(graph, seed));
  PetscCall(PetscMalloc1(graph->n, &tier));
  for (CoterieLocal i = 0; i < graph->n; i++) tier[i] = seed[i] == 0;
  for (int hops = 2; hops > 0 && found < count; hops--) PetscCall(AddTier(graph, hops, randomSeed, tier, &found));
  /* A node without edges is far from every seed, but would reach nothing. */
  for (CoterieLocal i = 0; i < graph->n; i++) tier[i] *= graph->degree[i] > 0;
  PetscCall(SelectionOpen(graph, count, &s));
  PetscCall(SelectByTier(&s, tier));
  PetscCall(SelectByDegree(&s));
  PetscCall(SelectAtRandom(&s, randomSeed));
  PetscCall(SelectionClose(&s, seed));
  PetscCall(PetscFree(tier));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieSeedsEverywhere(CoterieGraph graph, int32_t least, int32_t most, uint64_t randomSeed,
                                      int32_t seed[], int32_t *count)
{
  uint8_t  *tier;
  int64_t   found;
  Selection s;

  PetscFunctionBegin;
  PetscCall(PetscCalloc1(graph->n, &tier));
  PetscCall(AddTier(graph, 1, randomSeed, tier, &found));
  *count = (int32_t)PetscClipInterval(found, least, most);
  PetscCall(SelectionOpen(graph, *count, &s));
  PetscCall(SelectByTier(&s, tier));
  PetscCall(SelectAtRandom(&s, randomSeed));
  PetscCall(SelectionClose(&s, seed));
  PetscCall(PetscFree(tier));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static int64_t WeightInside(const CoterieLabeling *labels, CoterieLocal node)
{
  const CoterieGraph graph = labels->graph;
  double             inside = 0;

  for (int64_t e = graph->rows->offset[node]; e < graph->rows->offset[node + 1]; e++)
    inside += (labels->of[graph->rows->neighbor[e]] == labels->of[node]) * CoterieGraphWeight(graph, e);
  return CoterieGraphIntegerWeight(graph, inside + 2 * CoterieGraphLoop(graph, node));
}

/* Marks the node with the greatest key in each community, the last on a tie. */
static PetscErrorCode MarkGreatest(const CoterieLabeling *labels, const int64_t key[], uint8_t mark[])
{
  const CoterieGraph graph = labels->graph;
  const int32_t     *of = labels->of;
  int64_t           *most, *last;

  PetscFunctionBegin;
  PetscCall(PetscCalloc2(labels->count, &most, labels->count, &last));
  for (CoterieLocal i = 0; i < graph->n; i++) {
    if (of[i] >= 0) most[of[i]] = PetscMax(most[of[i]], key[i]);
  }
  PetscCall(CoterieAllreduce(graph->comm, most, labels->count, MPI_INT64_T, MPI_MAX));
  for (CoterieLocal i = 0; i < graph->n; i++) {
    if (of[i] >= 0 && key[i] == most[of[i]]) last[of[i]] = graph->layout->rstart + i;
  }
  PetscCall(CoterieAllreduce(graph->comm, last, labels->count, MPI_INT64_T, MPI_MAX));
  COTERIE_PARALLEL_FOR(graph->n)
  for (CoterieLocal i = 0; i < graph->n; i++) mark[i] = of[i] >= 0 && last[of[i]] == graph->layout->rstart + i;
  PetscCall(PetscFree2(most, last));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieSeedsFromCores(CoterieLabeling *labels, int32_t seed[], uint8_t anchor[])
{
  const CoterieGraph graph = labels->graph;
  const int32_t     *of = labels->of;
  int64_t           *inside, *lightness, *volume, *allInside;

  PetscFunctionBegin;
  PetscCall(CoterieRowsUpdateGhosts(graph->rows, sizeof(int32_t), labels->of));
  PetscCall(CoterieLabelingVolumes(labels, &volume));
  PetscCall(PetscCalloc3(graph->n, &inside, graph->n, &lightness, labels->count, &allInside));
  COTERIE_PARALLEL_FOR_UNEVEN(COTERIE_ROW_GRAIN, graph->rows->offset[graph->n])
  for (CoterieLocal i = 0; i < graph->n; i++) inside[i] = of[i] >= 0 ? WeightInside(labels, i) : 0;
  for (CoterieLocal i = 0; i < graph->n; i++) {
    if (of[i] >= 0) allInside[of[i]] += inside[i];
  }
  PetscCall(CoterieAllreduce(graph->comm, allInside, labels->count, MPI_INT64_T, MPI_SUM));
  COTERIE_PARALLEL_FOR(graph->n)
  for (CoterieLocal i = 0; i < graph->n; i++) {
    const int64_t own = CoterieNodeVolume(graph, i);
    const bool core = of[i] >= 0 && (double)inside[i] * (double)volume[of[i]] >= (double)allInside[of[i]] * (double)own;

    seed[i] = core ? of[i] : -1;
    lightness[i] = core ? INT64_MAX - own : 0;
  }
  PetscCall(MarkGreatest(labels, lightness, anchor));
  for (CoterieLocal i = 0; i < graph->n; i++) {
    if (anchor[i]) seed[i] = of[i]; /* rounding may have left its core empty */
  }
  PetscCall(PetscFree3(inside, lightness, allInside));
  PetscCall(PetscFree(volume));
  PetscFunctionReturn(PETSC_SUCCESS);
}
