#include "multilevel/steps.h"

#include "multilevel/level/labels.h"
#include "multilevel/search/cycle.h"
#include "multilevel/search/merge.h"
#include "multilevel/search/pieces.h"
#include "partition/partition.h"

enum { MOST_SWEEPS = 50 };

/* The labels lie this far apart. The nodes with -1 share one more. */
static PetscInt Stride(const CoterieProblem *problem, int32_t count)
{
  return CoterieLabelStride(&problem->level, (PetscInt)count + 1);
}

static PetscErrorCode Import(const CoterieProblem *problem, int32_t count, const int32_t label[], PetscInt *imported[])
{
  const CoterieGraph graph = problem->graph;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(graph->n + graph->rows->ghostCount + 1, imported));
  for (CoterieLocal i = 0; i < graph->n; i++)
    (*imported)[i] = Stride(problem, count) * (label[i] < 0 ? count : label[i]);
  if (problem->level.replicated) PetscCall(CoterieReplicateLabels(graph->layout, imported));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ImportPins(const CoterieProblem *problem, const uint8_t pinned[], const int32_t label[],
                                 bool *imported[])
{
  const CoterieGraph graph = problem->graph;
  PetscInt          *stays;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(graph->n + 1, &stays));
  for (CoterieLocal i = 0; i < graph->n; i++) stays[i] = pinned[i] || label[i] < 0;
  if (problem->level.replicated) PetscCall(CoterieReplicateLabels(graph->layout, &stays));
  PetscCall(PetscMalloc1(problem->level.rows->n + 1, imported));
  for (CoterieLocal i = 0; i < problem->level.rows->n; i++) (*imported)[i] = stays[i];
  PetscCall(PetscFree(stays));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieMultilevelMove(const CoterieProblem *problem, double resolution, CoterieMoveRules rules,
                                     const uint8_t pinned[], int32_t count, int32_t label[], double *gain)
{
  CoterieObjective objective = problem->objective;
  CoterieLevel     level = problem->level;
  PetscInt        *moved;

  PetscFunctionBegin;
  objective.resolution = resolution;
  rules.startsNone = true;
  PetscCall(Import(problem, count, label, &moved));
  PetscCall(ImportPins(problem, pinned, label, &level.pinned));
  PetscCall(CoterieMoveNodes(&(CoterieJournal){0}, &level, &objective, &rules, moved, gain));
  const PetscInt *own = CoterieProblemOwn(problem, moved), stride = Stride(problem, count);
  for (CoterieLocal i = 0; i < problem->graph->n; i++)
    label[i] = label[i] < 0 || own[i] == stride * count ? label[i] : (int32_t)(own[i] / stride);
  PetscCall(PetscFree(level.pinned));
  PetscCall(PetscFree(moved));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Moves whole communities, or with `refines` their parts, while that gains, unless it leaves fewer than k. */
static PetscErrorCode Coarsen(const CoterieProblem *problem, PetscInt k, bool refines, uint64_t seed,
                              CoterieSolution *solution)
{
  const CoterieCycle cycle = {
      .journal = &(CoterieJournal){0},
      .objective = &problem->objective,
      .rules = {.seed = seed, .mostSweeps = MOST_SWEEPS, .tolerance = problem->tuning.tolerance},
      .refines = refines,
      .skipsFirstMove = true,
      .skipsUncoarsening = true};
  CoterieSolution coarser;
  PetscInt        count;

  PetscFunctionBegin;
  PetscCall(CoterieSolutionCreate(&problem->level, solution->community, &coarser));
  PetscCall(CoterieCycleRun(&cycle, &problem->level, &coarser));
  PetscCall(CoterieSplitIntoPieces(&problem->level, &problem->objective, &coarser, &count));
  PetscCall(CoterieSolutionClear(count < k ? &coarser : solution));
  if (count >= k) *solution = coarser;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieMultilevelRegroup(CoterieGraph graph, double resolution, uint64_t seed, PetscInt label[],
                                        double *modularity)
{
  CoterieProblem  problem;
  CoterieSolution solution = {0};

  PetscFunctionBegin;
  PetscCall(CoterieProblemOpen(graph, &(CoterieGoal){.resolution = resolution}, &problem));
  PetscCall(CoterieProblemImport(&problem, label, &solution.community));
  PetscCall(Coarsen(&problem, 0, true, seed, &solution));
  PetscCall(PetscArraycpy(label, CoterieProblemOwn(&problem, solution.community), graph->n));
  *modularity = CoterieProblemValue(&problem, solution.quality);
  PetscCall(CoterieSolutionClear(&solution));
  PetscCall(CoterieProblemClose(&problem));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MergeDown(const CoterieProblem *problem, PetscInt k, bool mayPack, CoterieSolution *solution)
{
  CoterieSolution packed = {0};
  PetscInt        left;

  PetscFunctionBegin;
  if (mayPack) {
    PetscCall(CoterieSolutionCopy(&problem->level, solution, &packed));
    PetscCall(CoterieMergeCommunities(&problem->level, &problem->objective, k, k, &packed, &left));
  }
  PetscCall(CoterieMergeCommunities(&problem->level, &problem->objective, k, 0, solution, &left));
  if (mayPack) PetscCall(CoterieSolutionKeepBetter(solution, &packed));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieMultilevelMerge(const CoterieProblem *problem, PetscInt k, bool mayPack, uint64_t seed,
                                      int32_t *count, int32_t label[])
{
  const CoterieGraph graph = problem->graph;
  CoterieSolution    best = {0};
  PetscInt          *own, left;

  PetscFunctionBegin;
  PetscCall(Import(problem, *count, label, &best.community));
  PetscCall(Coarsen(problem, k, false, seed, &best));
  if (k) PetscCall(MergeDown(problem, k, mayPack, &best));
  PetscCall(PetscMalloc1(graph->n, &own));
  for (CoterieLocal i = 0; i < graph->n; i++)
    own[i] = label[i] < 0 ? -1 : CoterieProblemOwn(problem, best.community)[i];
  PetscCall(CoterieLabelsRenumber(graph, own, &left));
  for (CoterieLocal i = 0; i < graph->n; i++) label[i] = (int32_t)own[i];
  *count = (int32_t)left;
  PetscCall(PetscFree(own));
  PetscCall(CoterieSolutionClear(&best));
  PetscFunctionReturn(PETSC_SUCCESS);
}
