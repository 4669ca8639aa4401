#include "methods/neural/train.h"

#include "methods/neural/task.h"

#define FIT_RATE 0.01
#define PROGRESS 1e-3 /* the share by which a loss must fall to renew the patience */

typedef struct {
  int64_t attempt, epoch;
  int64_t progressEpoch; /* when this attempt's loss last fell enough */
  int64_t bestAttempt, bestEpoch, bestConverged;
} Counts;

typedef struct {
  double progress, best;
} Losses;

typedef struct {
  CoterieDetector       detector;
  const CoterieLearner *learner;
  int64_t               attempts, fitEpochs, epochs, patience, checkEvery;
  Counts                at;
  Losses                loss;
  CoterieBuffer         trace, bestTrace;
} Training;

static PetscErrorCode ArchiveTrace(CoterieArchive *archive, const char name[], CoterieBuffer *trace)
{
  const CoterieArray *saved = archive->loading ? CoterieBundleFind(archive->bundle, name) : NULL;

  PetscFunctionBegin;
  if (saved) {
    PetscCall(CoterieBufferReserve(trace, saved->values.size));
    trace->size = saved->values.size;
  }
  PetscCall(CoterieArchiveArray(archive, name, COTERIE_FLOAT64, COTERIE_REPLICATED, CoterieBufferCount(trace, double),
                                0, trace->data));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ArchiveCounts(Training *t, CoterieArchive *archive)
{
  return CoterieArchiveArray(archive, "counts", COTERIE_INT64, COTERIE_REPLICATED, sizeof t->at / sizeof(int64_t), 0,
                             &t->at);
}

static PetscErrorCode Archive(Training *t, CoterieBundle *bundle, bool loading)
{
  CoterieArchive archive = {t->detector->comm, bundle, loading};

  PetscFunctionBegin;
  PetscCall(ArchiveCounts(t, &archive));
  PetscCall(CoterieArchiveArray(&archive, "losses", COTERIE_FLOAT64, COTERIE_REPLICATED, 2, 0, &t->loss));
  PetscCall(ArchiveTrace(&archive, "trace", &t->trace));
  PetscCall(ArchiveTrace(&archive, "best_trace", &t->bestTrace));
  PetscCall(CoterieGcnArchive(t->learner->gcn, &archive));
  PetscCall(t->learner->archive(t->learner->context, &archive));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckpointIfDue(Training *t)
{
  CoterieBundle state = {0};
  bool          due;

  PetscFunctionBegin;
  PetscCall(CoterieDetectorCheckpointDue(t->detector, &due));
  if (due) {
    PetscCall(Archive(t, &state, false));
    PetscCall(CoterieDetectorCheckpoint(t->detector, &state));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RequireFinite(const Training *t, double loss)
{
  PetscFunctionBegin;
  PetscCheck(isfinite(loss), t->detector->comm, COTERIE_ERR_RUN,
             "%s: the loss is not finite at epoch %" PRId64 "%s; lower --learning-rate", t->learner->name,
             t->at.epoch + (t->at.epoch < 0 ? t->fitEpochs : 0), t->at.epoch < 0 ? " of fitting the start" : "");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Check(Training *t)
{
  double loss;

  PetscFunctionBegin;
  PetscCall(CoteriePhaseBegin("nn.check"));
  PetscCall(t->learner->check(t->learner->context, t->at.epoch, &loss));
  PetscCall(CoteriePhaseEnd("nn.check"));
  PetscCall(RequireFinite(t, loss));
  if (t->at.epoch == 0 || loss < t->loss.progress - PROGRESS * fabs(t->loss.progress)) {
    t->loss.progress = loss;
    t->at.progressEpoch = t->at.epoch;
  }
  if (t->at.bestAttempt < 0 || loss < t->loss.best) {
    t->loss.best = loss;
    t->at.bestAttempt = t->at.attempt;
    t->at.bestEpoch = t->at.epoch;
    PetscCall(t->learner->keep(t->learner->context));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Step(Training *t)
{
  const bool    fitting = t->at.epoch < 0;
  const int64_t step = fitting ? t->at.epoch + t->fitEpochs : t->at.epoch, all = t->fitEpochs + t->epochs;
  const char   *phase = fitting ? "nn.fit" : "nn.train";
  double        loss;

  PetscFunctionBegin;
  PetscCall(CoteriePhaseBegin(phase));
  PetscCall(t->learner->gradient(t->learner->context, t->at.epoch, &loss));
  CoterieGcnUpdate(t->learner->gcn, fitting ? FIT_RATE : CoterieOptionReal(&t->detector->options, "learning-rate"),
                   step);
  PetscCall(CoteriePhaseEnd(phase));
  PetscCall(RequireFinite(t, loss));
  if (!fitting) PetscCall(CoterieBufferPush(&t->trace, &loss));
  t->at.epoch++;
  CoterieProgress(t->learner->name,
                  (double)(t->at.attempt * all + t->fitEpochs + t->at.epoch) / (double)(t->attempts * all),
                  "%sepoch %" PRId64 ", loss %.5f", fitting ? "fitting the start, " : "", step + 1, loss);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Attempt(Training *t, bool resuming)
{
  const CoterieLearner *learner = t->learner;
  const uint64_t        seed = CoterieOptionInteger(&t->detector->options, "seed");

  PetscFunctionBegin;
  PetscCall(learner->begin(learner->context, CoterieSubseed(seed, t->at.attempt / learner->variants),
                           t->at.attempt % learner->variants));
  t->at.epoch = -t->fitEpochs;
  t->trace.size = 0;
  if (resuming) {
    PetscCall(Archive(t, &t->detector->resumed, true));
    PetscCall(CoterieBundleClear(&t->detector->resumed));
  }
  while (true) {
    if (t->at.epoch >= 0 && (t->at.epoch % t->checkEvery == 0 || t->at.epoch >= t->epochs)) {
      PetscCall(Check(t));
      if (t->at.epoch >= t->epochs || (t->patience && t->at.epoch - t->at.progressEpoch >= t->patience)) break;
    }
    PetscCall(Step(t));
    PetscCall(CheckpointIfDue(t));
  }
  if (t->at.bestAttempt == t->at.attempt) {
    t->at.bestConverged = t->at.epoch < t->epochs;
    t->bestTrace.size = 0;
    PetscCall(CoterieBufferAppend(&t->bestTrace, t->trace.data, t->trace.size));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Train(Training *t, CoteriePartition partition)
{
  bool resuming = CoterieBundleCount(&t->detector->resumed) > 0;

  PetscFunctionBegin;
  if (resuming) PetscCall(ArchiveCounts(t, &(CoterieArchive){t->detector->comm, &t->detector->resumed, true}));
  for (; t->at.attempt < t->attempts; t->at.attempt++, resuming = false) PetscCall(Attempt(t, resuming));

  const int64_t epochs = CoterieBufferCount(&t->bestTrace, double);

  partition->stopReason = t->at.bestConverged ? "converged" : "epoch_limit";
  for (int64_t e = 0; e < epochs; e++)
    PetscCall(CoteriePartitionTrace(partition, "loss", ((const double *)t->bestTrace.data)[e]));
  PetscCall(CoteriePartitionNote(partition, "loss", t->loss.best));
  PetscCall(CoteriePartitionNote(partition, "epochs", (double)epochs));
  PetscCall(CoteriePartitionNote(partition, "best_epoch", (double)t->at.bestEpoch));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieTrain(CoterieDetector detector, const CoterieLearner *learner, CoteriePartition partition)
{
  const CoterieOptions *options = &detector->options;
  Training              t = {.detector = detector,
                             .learner = learner,
                             .attempts = CoterieOptionInteger(options, "restarts") * learner->variants,
                             .fitEpochs = learner->fitted ? CoterieOptionInteger(options, "fit-epochs") : 0,
                             .epochs = CoterieOptionInteger(options, "epochs"),
                             .patience = CoterieOptionInteger(options, "patience"),
                             .checkEvery = CoterieOptionInteger(options, "check-every"),
                             .at.bestAttempt = -1};

  PetscFunctionBegin;
  const PetscErrorCode status = Train(&t, partition);

  PetscCall(CoterieBufferClear(&t.trace));
  PetscCall(CoterieBufferClear(&t.bestTrace));
  PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

CoterieGcnDesign CoterieDesignFromOptions(const CoterieOptions *options)
{
  return (CoterieGcnDesign){.hidden = (int)CoterieOptionInteger(options, "hidden"),
                            .hiddenDropout = CoterieOptionReal(options, "dropout"),
                            .decay = CoterieOptionReal(options, "weight-decay")};
}

PetscErrorCode CoterieScalingFromOptions(const CoterieOptions *options, CoterieRowScaling rows, CoterieGraph graph,
                                         const CoterieFeatures *features, CoterieScaling *scaling)
{
  const bool automatic = CoterieOptionIs(options, "feature-scale", "auto");

  PetscFunctionBegin;
  *scaling =
      (CoterieScaling){.rows = automatic ? rows : (CoterieRowScaling)CoterieOptionChoice(options, "feature-scale")};
  if (automatic && features) PetscCall(CoterieScalingFitColumns(scaling, graph, features));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieRefuseOptions(const CoterieOptions *options, const char *const names[], const char when[])
{
  PetscFunctionBegin;
  for (; *names; names++)
    PetscCheck(!CoterieOptionGiven(options, *names), options->comm, COTERIE_ERR_INPUT, "%s cannot use %s%s %s",
               options->owner, CoterieOptionDashes(*names), *names, when);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieCheckTrainingOptions(const CoterieOptions *options)
{
  PetscFunctionBegin;
  PetscCheck(CoterieOptionInteger(options, "k") <= COTERIE_MOST_COLUMNS, options->comm, COTERIE_ERR_INPUT,
             "%s keeps K values for each node, so -k can be at most %d; for more, use leiden or propagate",
             options->owner, COTERIE_MOST_COLUMNS);
  if (CoterieOptionIs(options, "start", "random"))
    PetscCall(CoterieRefuseOptions(options, (const char *const[]){"fit-epochs", NULL}, "with --start random"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

CoterieCost CoterieTrainingCost(const CoterieOptions *options, const CoterieWorkload *work, bool byNode, int outputs)
{
  const double hidden = CoteriePadded(CoterieOptionInteger(options, "hidden")), width = CoteriePadded(outputs);
  const double copy = 24 * work->nodes + (work->weighted ? 16 : 8) * work->entries + 4 * work->ghosts;
  const double activations = sizeof(float) * work->nodes * (hidden + fmax(hidden, width) + width);
  const double firstLayer = byNode ? work->nodes * (12 * hidden + 20) + 12 * work->ghosts
                                   : 16 * work->featureWidth * hidden + 16 * work->featureValues;
  const double ghosts =
      CoterieDeferredBytes(work->nodes, work->ghosts, work->weighted ? work->entries : 0, (int)fmax(hidden, width));
  const double products = work->entries * ((byNode ? 4 : 2) * hidden + 2 * width) + 2 * work->featureValues * hidden;
  const double epoch = 2e-10 * products + work->nodes * hidden * (1e-10 * width + 4e-9);
  const double epochs = (double)(CoterieOptionInteger(options, "epochs") * CoterieOptionInteger(options, "restarts"));

  return (CoterieCost){copy + activations + firstLayer + ghosts, epochs * epoch};
}
