/* leiden: multilevel maximisation of modularity.

   Formula:   a node of degree k that joins a community of total degree d, to which it has links of weight w, raises
              the modularity by (w - resolution k d / 2m) / m.
   Guarantee: every community is connected, unless -k is below the number of components. The labels are the same on
              any number of ranks.
   Cost:      a pass takes time in proportion to the edges, and one exchange (three on a sparse level) a sub-round.
   Source:    Blondel, Guillaume, Lambiotte and Lefebvre (2008); Traag, Waltman and van Eck (2019). */
#include "methods/leiden/leiden.h"

#include "methods/leiden/search.h"
#include "score/score.h"

static const CoterieOption options[] = {
    COTERIE_OPTION_K("without it, as many as pay"),
    COTERIE_OPTION_RESOLUTION,
    {"effort", COTERIE_CHOICE, "fast|default|best", "default", "how much time to spend on quality", 0, 0},
    {"time-limit", COTERIE_REAL, "SECONDS", NULL, "stop detecting after this long, and return the best so far", 1e-9,
     1e9},
    {"initial", COTERIE_INPUT_FILE, "RESULT.h5", NULL, "start from a result for an earlier version of the graph", 0, 0},
    {0}};

/* `size` counts entries and nodes. Small graphs get more starts and passes, since they cost no time there. */
static CoteriePlan MakePlan(CoterieEffort effort, double size)
{
  if (effort == COTERIE_EFFORT_FAST) return (CoteriePlan){.members = 1, .passes = 1, .sweepGain = 1e-2};
  if (effort == COTERIE_EFFORT_DEFAULT) {
    const int always = (int)PetscClipInterval(5e4 / size, 1, 16), ifWeak = (int)PetscMin(4e6 / size, 3);

    return (CoteriePlan){.members = PetscMax(always, ifWeak),
                         .optional = PetscMax(ifWeak - always, 0),
                         .passes = (int)PetscClipInterval(1e6 / size, 2, 4),
                         .sweepGain = 1e-3,
                         .ascentGain = size > 1e6 ? 2e-4 : 0};
  }
  return (CoteriePlan){.members = (int)PetscClipInterval(1e7 / size, 4, COTERIE_MOST_MEMBERS),
                       .passes = 4,
                       .generations = (int)PetscClipInterval(6e7 / size, 8, 400),
                       .sweepGain = 1e-5};
}

static void KeepOneMember(CoteriePlan *plan)
{
  plan->members = 1;
  plan->optional = 0;
}

static PetscErrorCode Open(CoterieGraph graph, CoterieEffort effort, double resolution, uint64_t seed,
                           CoterieSearch *search)
{
  PetscFunctionBegin;
  *search = (CoterieSearch){.graph = graph, .resolution = resolution, .seed = seed};
  search->plan = MakePlan(effort, 2 * (double)graph->edges + (double)graph->layout->N);
  PetscCall(CoterieLevelFromGraph(graph, &search->top));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Runs the search, and closes it. */
static PetscErrorCode Solve(CoterieSearch *search, PetscInt k, CoterieSolution *solution)
{
  PetscFunctionBegin;
  PetscCall(CoterieSearchRun(search));
  if (k) PetscCall(CoterieSearchFitCount(search, k, solution));
  else PetscCall(CoterieSolutionCopy(CoterieSearchBest(search), solution));
  for (int m = 0; m < search->plan.members; m++) PetscCall(CoterieSolutionClear(&search->member[m]));
  PetscCall(CoterieLevelClear(&search->top));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Keeps the levels that have at most a third of the nodes of the last one kept, and the partition itself. */
static PetscErrorCode StoreHierarchy(CoterieGraph graph, const CoterieSolution *solution, CoteriePartition partition)
{
  PetscInt finer = graph->layout->N, count;

  PetscFunctionBegin;
  PetscCall(PetscCalloc1(solution->depth + 1, &partition->level));
  for (int depth = 1; depth < solution->depth; depth++) {
    count = solution->map[depth - 1].count;
    if (count > finer / 3 || count < 2 * (int64_t)solution->count) continue;
    PetscInt **level = &partition->level[partition->levelCount++];
    PetscCall(CoterieSolutionLabels(solution, depth, graph->layout, level));
    PetscCall(CoterieLabelsRenumber(graph, *level, &finer));
  }
  PetscInt **last = &partition->level[partition->levelCount++];
  PetscCall(CoterieSolutionLabels(solution, solution->depth, graph->layout, last));
  PetscCall(CoterieLabelsRenumber(graph, *last, &partition->count));
  PetscCall(PetscArraycpy(partition->community, *last, graph->n));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Detect(CoterieDetector detector, CoterieGraph graph, CoteriePartition partition)
{
  const double    start = MPI_Wtime(), limit = CoterieOptionReal(&detector->options, "time-limit");
  const int       effort = CoterieOptionChoice(&detector->options, "effort");
  CoterieSearch   search;
  CoterieSolution solution;

  PetscFunctionBegin;
  PetscCall(Open(graph, (CoterieEffort)effort, partition->resolution, partition->seed, &search));
  search.detector = detector;
  search.deadline = limit > 0 ? start + limit : 0;
  if (detector->earlier.present && effort != COTERIE_EFFORT_BEST) KeepOneMember(&search.plan);
  if (CoterieBundleCount(&detector->resumed)) PetscCall(CoterieSearchResume(&search));
  if (detector->earlier.present && !search.step) {
    PetscCall(CoterieSearchUpdate(&search, &detector->earlier, &search.member[0]));
    PetscCall(CoterieBufferPush(&search.trace, &search.member[0].modularity));
    search.step = search.plan.passes;
  }
  PetscCall(Solve(&search, (PetscInt)CoterieOptionInteger(&detector->options, "k"), &solution));
  PetscCall(CoteriePhaseBegin("leiden.hierarchy"));
  PetscCall(StoreHierarchy(graph, &solution, partition));
  PetscCall(CoteriePhaseEnd("leiden.hierarchy"));
  if (detector->earlier.present) PetscCall(CoterieMatchEarlier(graph, &detector->earlier, partition));
  for (int64_t s = 0; s < CoterieBufferCount(&search.trace, double); s++)
    PetscCall(CoteriePartitionTrace(partition, "modularity", ((double *)search.trace.data)[s]));
  if (CoterieOptionGiven(&detector->options, "k"))
    PetscCall(CoteriePartitionTrace(partition, "modularity", solution.modularity));
  partition->stopReason = search.late ? "time_limit" : "passes_done";
  PetscCall(CoterieBufferClear(&search.trace));
  PetscCall(CoterieSolutionClear(&solution));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Another method's k communities stand if leiden's k connected ones are no better. */
static PetscErrorCode StartIsBetter(CoterieGraph graph, PetscInt k, double resolution, PetscInt labels[],
                                    const CoterieSolution *solution, bool *better)
{
  PetscInt count;
  double   modularity;
  bool     unlabelled = false;

  PetscFunctionBegin;
  for (CoterieLocal i = 0; i < graph->n; i++) unlabelled |= labels[i] < 0;
  PetscCall(CoterieAny(graph->comm, &unlabelled));
  PetscCall(CoterieLabelsRenumber(graph, labels, &count));
  PetscCall(CoterieModularity(graph, labels, resolution, &modularity));
  *better = count == k && !unlabelled && modularity > solution->modularity;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieLeidenLabels(CoterieGraph graph, PetscInt k, double resolution, uint64_t seed, bool improve,
                                   PetscInt labels[], PetscInt *count)
{
  CoterieSearch   search;
  CoterieSolution solution;
  PetscInt       *found;
  bool            keepStart = false;

  PetscFunctionBegin;
  PetscCall(Open(graph, COTERIE_EFFORT_DEFAULT, resolution, seed, &search));
  search.allowsPieces = !improve;
  if (improve) {
    KeepOneMember(&search.plan);
    search.plan.passes++;
    PetscCall(CoterieSearchAdopt(&search, labels, &search.member[0]));
  }
  PetscCall(Solve(&search, k, &solution));
  if (improve && k) PetscCall(StartIsBetter(graph, k, resolution, labels, &solution, &keepStart));
  if (keepStart) *count = k;
  else {
    PetscCall(CoterieSolutionLabels(&solution, solution.depth, graph->layout, &found));
    PetscCall(PetscArraycpy(labels, found, graph->n));
    PetscCall(CoterieLabelsRenumber(graph, labels, count));
    PetscCall(PetscFree(found));
  }
  PetscCall(CoterieBufferClear(&search.trace));
  PetscCall(CoterieSolutionClear(&solution));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The peak comes while the first coarse level is contracted to the second. */
static CoterieCost Cost(const CoterieOptions *given, const CoterieWorkload *work)
{
  const CoteriePlan plan = MakePlan((CoterieEffort)CoterieOptionChoice(given, "effort"),
                                    work->entries * work->allNodes / PetscMax(work->nodes, 1) + work->allNodes);
  const double      entryBytes = sizeof(PetscInt) + (work->weighted ? 8 : 4),
               passes = plan.members * plan.passes + 4.0 * plan.generations;

  const double cacheMisses = 1 + log10(PetscMax(1, (work->nodes + work->ghosts) / 5e5));

  /* The coarse levels take 6 to 14 bytes an entry, as the first contractions merge more edges or fewer. */
  return (CoterieCost){work->entries * (1.3 * entryBytes + (work->weighted ? 8 : 0)) +
                           work->nodes * (30 + 7.0 * plan.members) + 12 * work->ghosts,
                       passes * 5e-8 * cacheMisses * (work->entries + 4 * work->nodes + work->ghosts)};
}

const CoterieMethod CoterieLeiden = {
    "leiden", "multilevel modularity: the fastest, and the highest modularity", options, NULL, Detect, Cost};
