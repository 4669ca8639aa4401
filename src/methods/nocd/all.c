/* NOCD as published: F = ReLU(GCN(X)) has a row for each node and a column for each community. X is the features
   (variant x) or the adjacency matrix (variant g). */
#include "methods/neural/tuning.h"
#include "methods/nocd/cover.h"
#include "methods/nocd/forms.h"
#include "methods/nocd/loss.h"
#include "methods/nocd/tuning.h"

typedef struct {
  const CoterieOptions   *options;
  CoterieTrainingSettings settings;
  CoterieTask            *task;
  CoterieSignal           input;
  CoterieAffiliations     model;
  int32_t                 usesFeatures, keptUsesFeatures;
  CoterieDense            kept;
} Nocd;

static PetscErrorCode CloseNetwork(Nocd *nocd)
{
  PetscFunctionBegin;
  PetscCall(CoterieAffiliationsClose(&nocd->model));
  PetscCall(CoterieSignalClose(&nocd->input));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Begin(void *context, uint64_t seed, int64_t variant)
{
  Nocd *const        nocd = context;
  CoterieTask *const task = nocd->task;
  CoterieGcnDesign   design = CoterieDesignFromOptions(nocd->options, &nocd->settings);
  CoterieScaling     scaling;

  PetscFunctionBegin;
  design.outputs = task->k;
  design.inputDropout = CoterieOptionReal(nocd->options, "input-dropout");
  design.fanout = CoterieOptionInteger(nocd->options, "fanout");
  nocd->usesFeatures = task->features && variant == 0;
  PetscCall(CloseNetwork(nocd));
  const CoterieFeatures *features = nocd->usesFeatures ? task->features : NULL;
  PetscCall(CoterieScalingFromOptions(nocd->options, features ? COTERIE_SCALE_LENGTH : COTERIE_SCALE_SUM, task->graph,
                                      features, &scaling));
  PetscCall(CoterieSignalOpen(&task->domain, features, &scaling, &nocd->input));
  PetscCall(CoterieScalingClear(&scaling));
  PetscCall(CoterieTaskStart(task, &nocd->input, seed));
  PetscCall(CoterieAffiliationsOpen(&nocd->input, design, CoterieOptionInteger(nocd->options, "batch-size"), seed,
                                    &nocd->model));
  if (task->start != COTERIE_START_RANDOM)
    PetscCall(CoterieGcnImprint(&nocd->model.gcn, task->labels, CoterieNeuralTuning.imprint));
  PetscCall(CoterieDenseReserve(&nocd->kept, task->graph->n, nocd->model.gcn.outputWidth));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Gradient(void *context, int64_t epoch, double *loss)
{
  Nocd *const        nocd = context;
  const CoterieTask *task = nocd->task;

  if (epoch < 0) return CoterieAffiliationsFit(&nocd->model, task->labels, task->coarse, epoch, loss);
  return CoterieAffiliationsGradient(&nocd->model, epoch, loss);
}

static PetscErrorCode Check(void *context, PETSC_UNUSED int64_t epoch, double *loss)
{
  Nocd *const nocd = context;

  return CoterieAffiliationsCheck(&nocd->model, loss);
}

static PetscErrorCode CheckStart(void *context, double *loss)
{
  Nocd *const nocd = context;

  return CoterieAffiliationsCheckLabels(&nocd->model, nocd->task->labels, nocd->task->coarse, loss);
}

static PetscErrorCode Keep(void *context)
{
  Nocd *const       nocd = context;
  const CoterieGcn *gcn = &nocd->model.gcn;

  PetscFunctionBegin;
  nocd->keptUsesFeatures = nocd->usesFeatures;
  PetscCall(CoterieBlockCopyOut(&gcn->output, (int64_t)gcn->graph->n * gcn->outputWidth, nocd->kept.data));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Archive(void *context, CoterieArchive *archive)
{
  Nocd *const nocd = context;

  PetscFunctionBegin;
  PetscCall(CoterieGcnArchiveStatistics(&nocd->model.gcn, archive));
  PetscCall(CoterieArchiveNumber(archive, "kept/uses_features", COTERIE_INT32, &nocd->keptUsesFeatures));
  PetscCall(CoterieArchiveArray(archive, "kept/strengths", COTERIE_FLOAT32, COTERIE_DISTRIBUTED, nocd->task->graph->n,
                                nocd->model.gcn.outputWidth, nocd->kept.data));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Deliver(Nocd *nocd, CoteriePartition partition)
{
  const CoterieTask *task = nocd->task;
  const double       threshold = CoterieOptionGiven(nocd->options, "threshold")
                                     ? CoterieOptionReal(nocd->options, "threshold")
                                     : CoterieNocdTuning.allThreshold;
  float             *strength;

  PetscFunctionBegin;
  PetscCall(CoterieTaskReturn(task, task->k, nocd->kept.data, &strength));
  PetscCall(CoterieCoverFromStrengths(task->given, task->k, &(CoterieStrengths){task->k, NULL, strength}, threshold,
                                      partition));
  PetscCall(PetscFree(strength));
  PetscCall(CoteriePartitionNote(partition, "used_features", nocd->keptUsesFeatures));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Run(Nocd *nocd, CoterieDetector detector, CoteriePartition partition)
{
  CoterieTask *const task = nocd->task;
  const bool         fitted = task->start != COTERIE_START_RANDOM;
  CoterieLearner     learner = {.name = "nocd",
                                .context = nocd,
                                .task = task,
                                .schedule = CoterieScheduleFromOptions(nocd->options, &nocd->settings, fitted),
                                .variants = task->features && !CoterieOptionGiven(nocd->options, "variant") ? 2 : 1,
                                .begin = Begin,
                                .gradient = Gradient,
                                .check = Check,
                                .keep = Keep,
                                .checkStart = fitted ? CheckStart : NULL,
                                .archive = Archive,
                                .parameters = nocd->model.gcn.parameter,
                                .parameterCount = COTERIE_GCN_PARAMETERS};

  PetscFunctionBegin;
  learner.schedule.attempts *= learner.variants;
  PetscCall(CoterieTaskOpenDomain(task, (int)PetscMax(nocd->settings.hidden, task->k)));
  PetscCall(CoterieTrain(detector, &learner, partition));
  PetscCall(CloseNetwork(nocd));
  PetscCall(Deliver(nocd, partition));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieNocdAll(CoterieDetector detector, CoterieTask *task, CoteriePartition partition)
{
  Nocd nocd = {.options = &detector->options,
               .settings = CoterieSettingsFromOptions(&detector->options, &CoterieNocdTuning.all),
               .task = task};

  PetscFunctionBegin;
  const PetscErrorCode status = Run(&nocd, detector, partition);

  PetscCall(CloseNetwork(&nocd));
  PetscCall(CoterieDenseClear(&nocd.kept));
  PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

CoterieCost CoterieNocdAllCost(const CoterieOptions *options, const CoterieWorkload *work, int k)
{
  const CoterieTrainingSettings settings = CoterieSettingsFromOptions(options, &CoterieNocdTuning.all);
  CoterieCost cost = CoterieTrainingCost(options, &settings, work, !CoterieOptionIs(options, "variant", "x"), k);

  /* The gradient, the best F, the ghosts' F on both sides of the exchange, and what dropout leaves of the graph. */
  cost.bytes += sizeof(float) * CoteriePadded(k) * 2 * (work->nodes + work->ghosts) + 4 * work->entries;
  cost.deviceBytes += sizeof(float) * CoteriePadded(k) * (work->nodes + work->ghosts);
  return cost;
}
