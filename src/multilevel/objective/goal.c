#include "multilevel/objective/goal.h"

#include "core/tally.h"
#include "core/threads.h"
#include "partition/renumber.h"

/* How far rounding may move a weight, as a share of that weight or of CPM's resolution. */
#define LARGEST_ROUNDING 0.01

PetscErrorCode CoterieObjectiveCheck(CoterieGraph graph, CoterieObjectiveKind kind)
{
  PetscFunctionBegin;
  PetscCheck(!graph->directed || kind != COTERIE_CPM, graph->comm, COTERIE_ERR_INPUT,
             "cpm takes no account of direction; --objective modularity and map do");
  PetscCheck(!graph->isSigned || kind != COTERIE_MAP_EQUATION, graph->comm, COTERIE_ERR_INPUT,
             "the map equation is not defined for negative weights; --objective modularity and cpm are");
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Beside a huge weight, the others are rounded to few digits. Modularity and the map equation then hardly depend on
   them, but CPM holds each against its resolution. */
static PetscErrorCode CheckRounding(CoterieGraph graph, double resolution)
{
  const double  unit = graph->weightScale * graph->integerScale;
  const int64_t entries = graph->rows->offset[graph->n];
  double        spoilt = 0;

  PetscFunctionBegin;
  if (!(resolution > 0) || LARGEST_ROUNDING * resolution * unit >= 1) PetscFunctionReturn(PETSC_SUCCESS);
  COTERIE_PARALLEL_FOR(entries, reduction(max : spoilt))
  for (int64_t e = 0; e < entries; e++) {
    const double weight = CoterieGraphWeight(graph, e);
    const double error = fabs((double)CoterieGraphIntegerWeight(graph, weight) / unit - weight);

    if (error > LARGEST_ROUNDING * PetscMax(weight, resolution)) spoilt = PetscMax(spoilt, weight);
  }
  PetscCall(CoterieAllreduce(graph->comm, &spoilt, 1, MPI_DOUBLE, MPI_MAX));
  PetscCheck(spoilt == 0, graph->comm, COTERIE_ERR_INPUT,
             "the weights span too wide a range for cpm at the resolution %g: beside their sum of %g, a weight of %g "
             "is lost in rounding; cap the largest weights",
             resolution, graph->totalDegree / 2, spoilt);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckFixed(CoterieGraph graph, const CoterieGoal *goal)
{
  PetscInt *label, communities, parts;
  int64_t  *size, largest = 0;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(graph->n + 1, &label));
  PetscCall(CoterieRenumberPairs(graph->layout, goal->fixed, goal->within, label, &parts));
  PetscCall(CoterieRenumberPairs(graph->layout, goal->fixed, NULL, label, &communities));
  PetscCall(CoterieLayoutCount(graph->layout, graph->n, label, &size));
  for (CoterieLocal i = 0; i < graph->n; i++) largest = PetscMax(largest, size[i]);
  PetscCall(CoterieAllreduce(graph->comm, &largest, 1, MPI_INT64_T, MPI_MAX));
  PetscCall(PetscFree(size));
  PetscCall(PetscFree(label));
  PetscCheck(parts == communities, graph->comm, COTERIE_ERR_INPUT,
             "--fixed puts nodes in one community that --within keeps apart: change one of them");
  PetscCheck(!goal->mostNodes || largest <= goal->mostNodes, graph->comm, COTERIE_ERR_INPUT,
             "--fixed puts %" PRId64 " nodes in one community, which is more than --max-size %" PRId64, largest,
             goal->mostNodes);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieGoalCheck(CoterieGraph graph, const CoterieGoal *goal)
{
  PetscFunctionBegin;
  PetscCall(CoterieObjectiveCheck(graph, goal->objective));
  if (goal->objective == COTERIE_CPM) PetscCall(CheckRounding(graph, goal->resolution));
  if (goal->fixed && (goal->within || goal->mostNodes)) PetscCall(CheckFixed(graph, goal));
  PetscFunctionReturn(PETSC_SUCCESS);
}
