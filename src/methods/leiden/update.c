/* Whether a partition is still near the best cannot be seen from the new graph alone, short of a full search. So a
   result keeps a sketch of each row: the sum of its weights, each with a sign that a hash of the neighbour's name or id
   decides. The square of a sketch's change estimates the sum of the squares of the weights' changes (Alon, Matias and
   Szegedy 1996).

   The sketches stay those of the last full search, so that a chain of small changes adds up and calls for another. */
#include "methods/leiden/update.h"

#include "core/groups.h"
#include "core/tally.h"
#include "core/threads.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Repair keeps within 0.3% of a full search up to this drift, which is that of replacing 2.5% of the edges. */
#define MOST_DRIFT 0.05

/* A community with more drift is dissolved, since repair cannot divide it. */
#define DISSOLVING_DRIFT 0.2

/* One node's drift is a noisy estimate, and counts no more than this. */
#define LARGEST_NODE_DRIFT 4

enum { DRIFT_UNIT = 256 };

/* CPM's resolution counts in units of the mean weight, rounded, since the sketches do not show the weights' scale. */
static uint64_t HashSettings(CoterieGraph graph, const CoterieMultilevelSettings *settings)
{
  const CoterieGoal *goal = &settings->goal;
  const double       meanWeight = graph->totalDegree / 2 / (double)graph->edges;
  const double       resolution = isnan(goal->resolution)          ? -1
                                  : goal->objective == COTERIE_CPM ? round(16 * log2(goal->resolution / meanWeight))
                                                                   : goal->resolution;
  const double words[] = {goal->objective,         resolution,      (double)settings->k, (double)goal->fewestNodes,
                          (double)goal->mostNodes, graph->directed, graph->bipartite,    graph->isSigned};

  return XXH3_64bits(words, sizeof(words));
}

static int8_t SignOf(CoterieGraph graph, CoterieLocal node, uint64_t seed)
{
  const int64_t number = graph->ids.number ? graph->ids.number[node] : graph->layout->rstart + node;
  CoterieString key = {(const char *)&number, sizeof(number)};

  if (graph->ids.kind == COTERIE_IDS_TEXT) key = CoterieTextGet(&graph->ids.text, node);
  /* A name lasts where the ids are dealt out anew, as in each month's crawl. */
  if (graph->hasNames && CoterieTextGet(&graph->names, node).length) key = CoterieTextGet(&graph->names, node);
  return XXH3_64bits_withSeed(key.bytes, key.length, seed) >> 63 ? 1 : -1;
}

/* Weights count as shares of the total, on which the optimum depends. */
static double UnitOf(CoterieGraph graph)
{
  return 1 / (graph->totalDegree * graph->weightScale);
}

/* An arc that turns round, and an edge that changes sign, count as changed. */
static double SketchedWeight(CoterieGraph graph, int64_t entry)
{
  const double weight = graph->directed ? 2 * graph->outWeight[entry] - CoterieGraphWeight(graph, entry) / 2
                                        : CoterieGraphWeight(graph, entry);

  return (graph->isSigned && graph->negative[entry] ? -weight : weight) * graph->weightScale;
}

static bool IsPlain(CoterieGraph graph)
{
  return !graph->weighted && !graph->directed && !graph->isSigned;
}

PetscErrorCode CoterieSketchRows(CoterieGraph graph, const CoterieMultilevelSettings *settings, float *sketch[])
{
  const CoterieRows rows = *graph->rows;
  const uint64_t    seed = HashSettings(graph, settings);
  const bool        plain = IsPlain(graph);
  const double      unit = UnitOf(graph);
  int8_t           *sign;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(rows.n + 1, sketch));
  PetscCall(PetscMalloc1(rows.n + rows.ghostCount + 1, &sign));
  COTERIE_PARALLEL_FOR(rows.n)
  for (CoterieLocal i = 0; i < rows.n; i++) sign[i] = SignOf(graph, i, seed);
  PetscCall(CoterieRowsUpdateGhosts(graph->rows, sizeof(int8_t), sign));
  COTERIE_PARALLEL_FOR_UNEVEN(4 * COTERIE_ROW_GRAIN, rows.offset[rows.n], firstprivate(rows, sign))
  for (CoterieLocal i = 0; i < rows.n; i++) {
    const int64_t start = rows.offset[i], end = rows.offset[i + 1];
    int64_t       count = 0;
    double        sum = sign[i] * CoterieGraphLoop(graph, i) * graph->weightScale;

    for (int64_t e = start; plain && e < end; e++) count += sign[rows.neighbor[e]];
    for (int64_t e = start; !plain && e < end; e++) sum += sign[rows.neighbor[e]] * SketchedWeight(graph, e);
    (*sketch)[i] = (float)((sum + (double)count * graph->weightScale) * unit);
  }
  PetscCall(PetscFree(sign));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The share of a node's row that has changed, by the squares of the weights. */
static double DriftOf(CoterieGraph graph, CoterieLocal node, double now, double before)
{
  double squares = PetscSqr(CoterieGraphLoop(graph, node) * graph->weightScale);

  if (isnan(before)) return 1;
  if (IsPlain(graph)) squares += (double)CoterieRowsLength(graph->rows, node) * PetscSqr(graph->weightScale);
  for (int64_t e = graph->rows->offset[node]; !IsPlain(graph) && e < graph->rows->offset[node + 1]; e++)
    squares += PetscSqr(SketchedWeight(graph, e));
  return squares > 0 ? PetscMin(PetscSqr((now - before) / UnitOf(graph)) / squares, LARGEST_NODE_DRIFT) : 0;
}

/* Nodes count by their degrees, as integers so that the sums are the same on any number of ranks. */
typedef struct {
  int64_t degree, drift;
} Change;

static void AddChange(void *total, const void *part)
{
  Change       *sum = total;
  const Change *term = part;

  *sum = (Change){sum->degree + term->degree, sum->drift + term->drift};
}

static PetscErrorCode DissolveChanged(CoterieGraph graph, const CoterieGroups *groups, Change change[],
                                      PetscInt start[])
{
  PetscLayout layout;
  PetscInt    count;
  Change     *owned;

  PetscFunctionBegin;
  PetscCall(CoterieLabelsCount(graph->comm, graph->n, start, &count));
  PetscCall(PetscLayoutCreateFromSizes(graph->comm, PETSC_DECIDE, count, 1, &layout));
  PetscCall(PetscCalloc1(layout->n, &owned));
  PetscCall(CoterieLayoutCombine(layout, sizeof(Change), AddChange, groups->count, groups->label, change, owned));
  PetscCall(CoterieLayoutFetch(layout, sizeof(Change), owned, groups->count, groups->label, change));
  for (CoterieLocal i = 0; i < graph->n; i++) {
    const Change own = change[groups->group[i]];

    if ((double)own.drift > DISSOLVING_DRIFT * (double)own.degree) start[i] = -1;
  }
  PetscCall(PetscFree(owned));
  PetscCall(PetscLayoutDestroy(&layout));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoteriePlanUpdate(CoterieGraph graph, const CoterieEarlier *earlier, bool mayRepair, float sketch[],
                                 PetscInt start[], CoterieStartUse *use)
{
  const double        unit = UnitOf(graph) * graph->weightScale * DRIFT_UNIT * (double)graph->layout->N;
  const CoterieArray *stored = CoterieBundleFind(&earlier->details, "nodes/sketch");
  CoterieGroups       groups;
  Change             *change, all = {0};

  PetscFunctionBegin;
  PetscCall(PetscArraycpy(start, earlier->community, graph->n));
  *use = COTERIE_START_COMPETE;
  if (!mayRepair || !stored) PetscFunctionReturn(PETSC_SUCCESS);
  const float *before = stored->values.data;
  PetscCall(CoterieGroupsCreate(graph->n, start, &groups));
  PetscCall(PetscCalloc1(groups.count + 1, &change));
  for (CoterieLocal i = 0; i < graph->n; i++) {
    const double degree = graph->degree[i] * unit;
    const Change own = {llround(degree), llround(degree * DriftOf(graph, i, sketch[i], before[i]))};

    AddChange(&change[groups.group[i]], &own);
    AddChange(&all, &own);
  }
  PetscCall(CoterieAllreduce(graph->comm, &all, 2, MPI_INT64_T, MPI_SUM));
  if ((double)all.drift <= MOST_DRIFT * (double)all.degree) {
    *use = COTERIE_START_REPAIR;
    PetscCall(DissolveChanged(graph, &groups, change, start));
    PetscCall(PetscArraycpy(sketch, before, graph->n));
  }
  PetscCall(PetscFree(change));
  PetscCall(CoterieGroupsClear(&groups));
  PetscFunctionReturn(PETSC_SUCCESS);
}
