/* The detector: a method, its options, and what every run does before and after the method itself. */
#include "methods/leiden/leiden.h"
#include "score/score.h"

#include <strings.h>

const CoterieOption CoterieCommonMethodOptions[] = {
    {"seed", COTERIE_INTEGER, "S", "0", "the seed of every random choice", 0, 9223372036854775807.0},
    {"refine", COTERIE_FLAG, NULL, NULL, "improve the method's partition with leiden", 0, 0},
    {0}};

PetscErrorCode CoterieDetectorCreate(MPI_Comm comm, CoterieDetector *detector)
{
  PetscFunctionBegin;
  PetscCall(PetscNew(detector));
  PetscCall(PetscCommDuplicate(comm, &(*detector)->comm, NULL));
  (*detector)->lastCheckpoint = MPI_Wtime();
  PetscCall(CoterieDetectorSetType(*detector, CoterieMethodAt(0)->name));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieDetectorSetType(CoterieDetector detector, const char method[])
{
  CoterieSuggestion suggestion = {.word = method};
  char              names[128] = "", owner[sizeof(detector->options.owner)];
  int               i = 0;

  PetscFunctionBegin;
  for (; CoterieMethodAt(i) && strcasecmp(CoterieMethodAt(i)->name, method) != 0; i++) {
    CoterieSuggest(&suggestion, "", CoterieMethodAt(i)->name);
    PetscCall(PetscStrlcat(names, i ? ", " : "", sizeof(names)));
    PetscCall(PetscStrlcat(names, CoterieMethodAt(i)->name, sizeof(names)));
  }
  PetscCheck(CoterieMethodAt(i), detector->comm, COTERIE_ERR_INPUT, "there is no method '%s' (there are %s)%s", method,
             names, suggestion.hint);
  detector->method = CoterieMethodAt(i);
  PetscCall(PetscSNPrintf(owner, sizeof(owner), "method %s", detector->method->name));
  PetscCall(CoterieOptionsClose(&detector->options));
  PetscCall(CoterieOptionsOpen(detector->comm, owner, &detector->options));
  PetscCall(CoterieOptionsDeclare(&detector->options, detector->method->options));
  PetscCall(CoterieOptionsDeclare(&detector->options, CoterieCommonMethodOptions));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieDetectorSetOption(CoterieDetector detector, const char name[], const char value[])
{
  return CoterieOptionsSet(&detector->options, name, value);
}

PetscErrorCode CoterieDetectorSetFromOptions(CoterieDetector detector)
{
  char      key[96], value[PETSC_MAX_PATH_LEN];
  PetscBool given, on;

  PetscFunctionBegin;
  PetscCall(PetscOptionsGetString(NULL, NULL, "-coterie_type", value, sizeof(value), &given));
  if (given) PetscCall(CoterieDetectorSetType(detector, value));
  for (int i = 0; i < detector->options.count; i++) {
    const CoterieOption *option = detector->options.settings[i].option;

    PetscCall(PetscSNPrintf(key, sizeof(key), "-coterie_%s", option->name));
    for (char *dash = key; (dash = strchr(dash + 1, '-'));) *dash = '_';
    if (option->kind == COTERIE_FLAG) {
      PetscCall(PetscOptionsGetBool(NULL, NULL, key, &on, &given));
      if (given && on) PetscCall(CoterieDetectorSetOption(detector, option->name, NULL));
      else if (given) PetscCall(CoterieOptionsUnset(&detector->options, option->name));
    } else {
      PetscCall(PetscOptionsGetString(NULL, NULL, key, value, sizeof(value), &given));
      if (given) PetscCall(CoterieDetectorSetOption(detector, option->name, value));
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieDetectorCheckOptions(CoterieDetector detector)
{
  PetscFunctionBegin;
  if (detector->method->check) PetscCall(detector->method->check(&detector->options));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Only the program loads the files that options name, so a library caller who names one must not be ignored. */
static PetscErrorCode CheckInputsLoaded(CoterieDetector detector)
{
  const struct {
    const char *option;
    bool        loaded;
  } inputs[] = {{"features", detector->features.width > 0},
                {"seeds", detector->seeds.offset != NULL},
                {"initial", detector->earlier.present},
                {"evaluate-on", detector->evaluatesElsewhere},
                {"model", CoterieBundleCount(&detector->model) > 0}};

  PetscFunctionBegin;
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(inputs); i++) {
    PetscCheck(inputs[i].loaded || !CoterieOptionGiven(&detector->options, inputs[i].option), detector->comm,
               COTERIE_ERR_INPUT, "--%s names a file, which only the coterie program loads", inputs[i].option);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreatePartition(CoterieDetector detector, CoterieGraph graph, CoteriePartition *partition)
{
  const CoterieOptions *options = &detector->options;

  PetscFunctionBegin;
  PetscCall(CoteriePartitionCreate(graph, partition));
  (*partition)->method = detector->method->name;
  (*partition)->seed = (uint64_t)CoterieOptionInteger(options, "seed");
  (*partition)->resolution = CoterieOptionText(options, "resolution") ? CoterieOptionReal(options, "resolution") : 1;
  PetscCall(CoterieOptionsDescribe(options, &(*partition)->options));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Without weight there is nothing to detect: every node is alone, or they are dealt out to K communities. */
static void LabelWithoutWeight(CoterieGraph graph, PetscInt k, CoteriePartition partition)
{
  for (CoterieLocal i = 0; i < graph->n; i++) {
    partition->community[i] = k ? (graph->layout->rstart + i) % k : graph->layout->rstart + i;
  }
  partition->stopReason = "no_edges";
}

static PetscErrorCode Refine(CoterieDetector detector, CoterieGraph graph, PetscInt k, CoteriePartition *partition)
{
  const double     start = MPI_Wtime();
  CoteriePartition unrefined = *partition, refined;
  double           before;

  PetscFunctionBegin;
  PetscCall(CreatePartition(detector, graph, &refined));
  PetscCall(PetscArraycpy(refined->community, unrefined->community, graph->n));
  PetscCall(CoterieModularity(graph, unrefined->community, unrefined->resolution, &before));
  PetscCall(
      CoterieLeidenLabels(graph, k, refined->resolution, refined->seed, true, refined->community, &refined->count));
  PetscCall(CoteriePartitionNote(refined, "modularity_before_refine", before));
  refined->stopReason = unrefined->stopReason;
  refined->unrefined = unrefined;
  refined->seconds = unrefined->seconds + MPI_Wtime() - start;
  *partition = refined;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieDetectorApply(CoterieDetector detector, CoterieGraph graph, CoteriePartition *partition)
{
  const double  start = MPI_Wtime();
  const int64_t k = CoterieOptionInteger(&detector->options, "k");

  PetscFunctionBegin;
  PetscCall(CoterieDetectorCheckOptions(detector));
  PetscCall(CheckInputsLoaded(detector));
  PetscCheck(k <= graph->layout->N, graph->comm, COTERIE_ERR_INPUT,
             "-k %" PRId64 " asks for more communities than the graph's %" PetscInt_FMT " nodes", k, graph->layout->N);
  PetscCall(CreatePartition(detector, graph, partition));
  if (graph->totalDegree > 0) PetscCall(detector->method->detect(detector, graph, *partition));
  else LabelWithoutWeight(graph, (PetscInt)k, *partition);
  PetscCall(CoterieBundleClear(&detector->resumed));
  PetscCall(CoteriePartitionRenumber(graph, *partition));
  (*partition)->seconds = MPI_Wtime() - start;
  if (CoterieOptionGiven(&detector->options, "refine") && graph->totalDegree > 0)
    PetscCall(Refine(detector, graph, (PetscInt)k, partition));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieDetectorCheckpointDue(CoterieDetector detector, bool *due)
{
  PetscFunctionBegin;
  PetscCall(CoterieStopRequested(detector->comm, due));
  if (!detector->saveCheckpoint) {
    PetscCheck(!*due, detector->comm, COTERIE_ERR_STOPPED, "stopped on request, with no checkpoint to write");
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  *due |= MPI_Wtime() - detector->lastCheckpoint >= detector->checkpointEvery;
  PetscCall(CoterieAny(detector->comm, due));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieDetectorCheckpoint(CoterieDetector detector, CoterieBundle *state)
{
  bool stop;

  PetscFunctionBegin;
  PetscCall(detector->saveCheckpoint(detector->checkpointContext, state));
  PetscCall(CoterieBundleClear(state));
  detector->lastCheckpoint = MPI_Wtime();
  PetscCall(CoterieStopRequested(detector->comm, &stop));
  PetscCheck(!stop, detector->comm, COTERIE_ERR_STOPPED, "stopped at a checkpoint; --resume goes on from it");
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieDetectorView(CoterieDetector detector, PetscViewer viewer)
{
  char *options;

  PetscFunctionBegin;
  if (!viewer) PetscCall(PetscViewerASCIIGetStdout(detector->comm, &viewer));
  PetscCall(CoterieOptionsDescribe(&detector->options, &options));
  PetscCall(PetscViewerASCIIPrintf(viewer, "CoterieDetector: %s %s\n", detector->method->name, options));
  PetscCall(PetscFree(options));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieDetectorDestroy(CoterieDetector *detector)
{
  CoterieDetector d = *detector;

  PetscFunctionBegin;
  if (!d) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(CoterieOptionsClose(&d->options));
  PetscCall(CoterieFeaturesClear(&d->features));
  PetscCall(CoterieCoverClear(&d->seeds));
  PetscCall(PetscFree(d->earlier.community));
  PetscCall(PetscFree(d->earlier.degree));
  PetscCall(CoterieBundleClear(&d->model));
  PetscCall(CoterieBundleClear(&d->resumed));
  PetscCall(PetscCommDestroy(&d->comm));
  PetscCall(PetscFree(*detector));
  PetscFunctionReturn(PETSC_SUCCESS);
}
