#include "cli/detection.h"

enum { MOST_METHODS = 32, MOST_K_VALUES = 1000 };

static const CoterieOption options[] = {
    {"methods", COTERIE_TEXT, "A,B,C", NULL, "the methods to run; by default all", 0, 0},
    {"k", COTERIE_TEXT, "K|LOW:HIGH", NULL, "the number of communities, or a range; else each method chooses", 0, 0},
    COTERIE_OPTION_OUTPUT("RESULT.h5", "the result file, with every partition; by default <graph name>.compare.h5"),
    COTERIE_OPTION_FORCE,
    COTERIE_OPTION_JSON,
    {"csv", COTERIE_FLAG, NULL, NULL, "print the table of runs alone, as CSV", 0, 0},
    {0}};

/* Both ends are 0 without -k. */
static PetscErrorCode GetRange(const CoterieCall *call, int64_t *low, int64_t *high)
{
  const char *text = CoterieOptionText(&call->options, "k");
  char       *end;

  PetscFunctionBegin;
  *low = *high = 0;
  if (!text) PetscFunctionReturn(PETSC_SUCCESS);
  *low = *high = strtoll(text, &end, 10);
  if (*end == ':') *high = strtoll(end + 1, &end, 10);
  PetscCheck(!*end && *low >= 1 && *low <= *high, call->comm, COTERIE_ERR_INPUT,
             "-k takes a number of communities, or a range like 2:8, not '%s'", text);
  PetscCheck(*high - *low < MOST_K_VALUES, call->comm, COTERIE_ERR_INPUT, "-k %s is more than %d values", text,
             MOST_K_VALUES);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetK(CoterieDetector detector, int64_t k)
{
  char digits[COTERIE_INTEGER_TEXT];

  snprintf(digits, sizeof(digits), "%" PRId64, k);
  return k ? CoterieDetectorSetOption(detector, "k", digits) : PETSC_SUCCESS;
}

static PetscErrorCode CreateDetectors(const CoterieCall *call, CoterieDetector detectors[])
{
  const char *list = CoterieOptionText(&call->options, "methods");
  CoterieText names = {0};

  PetscFunctionBegin;
  if (list) PetscCall(CoterieSplitList(list, &names));
  for (int m = 0; !list && CoterieMethodAt(m); m++) PetscCall(CoterieSplitList(CoterieMethodAt(m)->name, &names));
  PetscCheck(CoterieTextCount(&names) <= MOST_METHODS, call->comm, COTERIE_ERR_INPUT, "--methods names more than %d",
             MOST_METHODS);
  for (int64_t m = 0; m < CoterieTextCount(&names); m++) {
    PetscCall(CoterieDetectorCreate(call->comm, &detectors[m]));
    PetscCall(CoterieDetectorSetType(detectors[m], CoterieTextGet(&names, m).bytes));
  }
  PetscCall(CoterieTextClear(&names));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* An option goes to the methods that have it. */
static PetscErrorCode PassOption(const CoterieCall *call, const CoteriePassedOption *passed,
                                 CoterieDetector detectors[])
{
  bool used = false;

  PetscFunctionBegin;
  PetscCheck(strcmp(passed->name, "evaluate-on") != 0 && strcmp(passed->name, "save-model") != 0, call->comm,
             COTERIE_ERR_INPUT, "--%s works with detect, and not with compare", passed->name);
  for (int d = 0; detectors[d]; d++) {
    if (!CoterieOptionsFind(&detectors[d]->options, passed->name)) continue;
    PetscCall(CoterieDetectorSetOption(detectors[d], passed->name, passed->value));
    used = true;
  }
  PetscCheck(used, call->comm, COTERIE_ERR_INPUT, "none of the methods to compare has the option %s%s",
             CoterieOptionDashes(passed->name), passed->name);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RunEachMethod(CoterieDetection *detection, CoterieDetector detectors[])
{
  const PetscInt nodes = detection->graph->layout->N;
  int64_t        low, high;

  PetscFunctionBegin;
  PetscCall(GetRange(detection->call, &low, &high));
  PetscCheck(high <= nodes, detection->call->comm, COTERIE_ERR_INPUT,
             "-k %" PRId64 " asks for more communities than the graph's %" PetscInt_FMT " nodes", high, nodes);
  for (int d = 0; detectors[d]; d++) PetscCall(CoterieDetectionPrepare(detection, detectors[d]));
  for (int d = 0; detectors[d]; d++) {
    for (int64_t k = low; k <= high; k++) {
      PetscCall(SetK(detectors[d], k));
      PetscCall(CoterieDetectionApply(detection, detectors[d]));
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Compare(CoterieCall *call)
{
  const bool      csv = CoterieOptionGiven(&call->options, "csv");
  CoterieDetector detectors[MOST_METHODS + 1] = {0};
  int64_t         low, high;

  PetscFunctionBegin;
  PetscCheck(!csv || !CoterieOptionGiven(&call->options, "json"), call->comm, COTERIE_ERR_INPUT,
             "give --csv or --json, not both");
  PetscCall(GetRange(call, &low, &high));
  PetscCall(CreateDetectors(call, detectors));
  for (int i = 0; i < call->passedCount; i++) PetscCall(PassOption(call, &call->passed[i], detectors));
  for (int d = 0; detectors[d]; d++) {
    PetscCall(SetK(detectors[d], low));
    PetscCall(CoterieDetectorCheckOptions(detectors[d]));
    PetscCall(SetK(detectors[d], high)); /* the largest, for the check of memory */
  }
  PetscCall(CoterieDetectionRun(call, "compare", detectors, RunEachMethod));
  for (int d = 0; detectors[d]; d++) PetscCall(CoterieDetectorDestroy(&detectors[d]));
  if (csv && !call->rank) CoterieSummaryPrintCsv(json_object_get(call->summary, "runs"));
  if (csv) json_object_clear(call->summary);
  PetscFunctionReturn(PETSC_SUCCESS);
}

const CoterieCommand CoterieCompareCommand = {
    .name = "compare",
    .arguments = "GRAPH...",
    .summary = "run several methods on one graph, side by side",
    .description =
        "Loads a graph once, runs several methods over one K or a range, and prints a table of their scores "
        "and times. The result file keeps every partition, and the one with the highest modularity is "
        "chosen. A method's option, such as --seed, --refine or --features, goes to the methods that have it.",
    .fewestArguments = 1,
    .mostArguments = INT_MAX,
    .tables = {options, CoterieTruthOptions, CoterieReadOptions, CoterieCheckpointOptions},
    .methodUse = COTERIE_MANY_METHODS,
    .run = Compare};
