#include "cli/detection.h"

static const CoterieOption options[] = {
    COTERIE_OPTION_OUTPUT("RESULT.h5", "the result file; by default <graph name>.<method>.h5"),
    COTERIE_OPTION_FORCE,
    COTERIE_OPTION_JSON,
    {0}};

static PetscErrorCode DetectAtEachResolution(CoterieDetection *detection, CoterieDetector detectors[])
{
  const CoterieText *resolutions = &detection->call->resolutions;

  PetscFunctionBegin;
  PetscCall(CoterieDetectionPrepare(detection, detectors[0]));
  for (int64_t i = 0; i < PetscMax(CoterieTextCount(resolutions), 1); i++) {
    if (i) PetscCall(CoterieDetectorSetOption(detectors[0], "resolution", CoterieTextGet(resolutions, i).bytes));
    PetscCall(CoterieDetectionApply(detection, detectors[0]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Detect(CoterieCall *call)
{
  const char *method = call->detector->method->name;

  CoterieSummarySetText(call->summary, "method", method);
  return CoterieDetectionRun(call, method, (CoterieDetector[]){call->detector, NULL}, DetectAtEachResolution);
}

const CoterieCommand CoterieDetectCommand = {
    .name = "detect",
    .arguments = "GRAPH...",
    .summary = "find the communities of a graph, and write them to a result file",
    .description = "Finds the communities of a graph, and writes them to a result file. Several files, or a folder, "
                   "make one graph, and - is standard input. A list, as in --resolution 0.5,1,2, is a sweep on one "
                   "load: every run is kept, and the one with the highest modularity at resolution 1 is chosen.",
    .fewestArguments = 1,
    .mostArguments = INT_MAX,
    .tables = {options, CoterieTruthOptions, CoterieReadOptions, CoterieCheckpointOptions},
    .methodUse = COTERIE_ONE_METHOD,
    .run = Detect};
