/* ClusterNet: modularity learned end to end (Wilder, Ewing, Dilkina and Tambe 2019).

   Formula    Z = GCN(X) in rows of unit length. A step of soft k-means gives centres mu, the shares are
              r = softmax(beta Z mu'), and the loss is -tr(r' B r) / 2m. A node takes its largest share.
   Guarantee  The labels of the model with the lowest loss among those checked, or those of the start if they have a
              higher modularity. They fill at most K communities, which need not be connected. With --observed,
              nothing reads the other edges before the labels are final.
   Cost       An epoch takes O((M + nnz X) H + N H (H + K)) for layers of width H. Memory is O(N (H + K)), spread
              over the ranks. */
#include "methods/clusternet/links.h"
#include "methods/clusternet/saved.h"
#include "methods/clusternet/tuning.h"
#include "methods/neural/numbers.h"
#include "methods/neural/settings.h"
#include "methods/neural/tuning.h"
#include "methods/neural/upgrade.h"
#include "score/score.h"

static const CoterieOption options[] = {
    COTERIE_OPTION_K("by default, as many as hold 95% of the nodes in leiden's partition, up to 64"),
    COTERIE_OPTION_RESOLUTION,
    COTERIE_OPTION_FEATURES,
    {"start", COTERIE_CHOICE, "leiden|smooth|random", NULL,
     "fit leiden's partition first, or clusters of the smoothed input, or nothing; by default, smooth with --features, "
     "else leiden",
     0, 0},
    {"observed", COTERIE_REAL, "FRACTION", "1", "train on this share of the edges, drawn at random", 1e-9, 1},
    {"evaluate-on", COTERIE_INPUT_FILE, "GRAPH", NULL, "label the nodes of this graph, and score on its edges", 0, 0},
    {"baseline", COTERIE_CHOICE, "e2e|two-stage", NULL,
     "instead of ClusterNet, a GCN with no k-means, or link prediction and then leiden", 0, 0},
    {"save-model", COTERIE_OUTPUT_FILE, "FILE", NULL, "save the trained model", 0, 0},
    {"model", COTERIE_INPUT_FILE, "FILE", NULL, "label the graph with a saved model, without training", 0, 0},
    {"embedding", COTERIE_FLAG, NULL, NULL, "write each node's embedding to /embedding", 0, 0},
    {"soft", COTERIE_FLAG, NULL, NULL, "write each node's share in each community to /soft", 0, 0},
    COTERIE_OPTION_EPOCHS("1001", ""),
    COTERIE_OPTION_PATIENCE("300", ""),
    COTERIE_OPTION_CHECK_EVERY("10", ""),
    COTERIE_OPTION_LEARNING_RATE("0.01", ""),
    COTERIE_OPTION_WEIGHT_DECAY("5e-4", ""),
    COTERIE_OPTION_HIDDEN("50", ""),
    COTERIE_OPTIONS_TRAINING("0.6"),
    {"dimensions", COTERIE_INTEGER, "N", "50", "the width of the embedding", 1, COTERIE_MOST_COLUMNS},
    {"beta", COTERIE_REAL, "B", "50", "the sharpness of soft k-means", 1e-6, 1e6},
    {"centres", COTERIE_CHOICE, "carried|fixed", "carried",
     "k-means goes on from the last epoch's centres, or starts from the same random ones", 0, 0},
    {"normalization", COTERIE_CHOICE, "symmetric|mean", "symmetric", "of the adjacency matrix in each layer", 0, 0},
    {"biases", COTERIE_CHOICE, "zero|random", "zero", "how the biases start", 0, 0},
    {0}};

enum { CENTRES = 200 };

typedef struct {
  const CoterieOptions *options;
  CoterieTask           task;
  CoterieSignal         input;
  CoterieScaling        scaling;
  CoterieClusterDesign  design;
  CoterieClusterModel   model;
  bool                  fixedCentres;

  CoterieDense  keptShares, keptEmbedding;
  CoterieBundle keptModel;
  PetscInt     *number; /* of each column, from a saved model; NULL to number by size */

  PetscInt *bestStart; /* of all attempts, unless the start is random */
  double    bestStartModularity;
} ClusterNet;

static PetscErrorCode CheckOptions(const CoterieOptions *given)
{
  PetscFunctionBegin;
  PetscCheck(CoterieOptionInteger(given, "k") <= COTERIE_MOST_COLUMNS, given->comm, COTERIE_ERR_INPUT,
             "%s keeps K values for each node, so -k can be at most %d; for more, use leiden or propagate",
             given->owner, COTERIE_MOST_COLUMNS);
  if (CoterieOptionIs(given, "start", "random"))
    PetscCall(CoterieRefuseOptions(given, COTERIE_NAMES("fit-epochs"), "with --start random"));
  if (CoterieOptionGiven(given, "model"))
    PetscCall(CoterieRefuseOptions(given,
                                   COTERIE_NAMES("k", "start", "baseline", "save-model", "epochs", "patience",
                                                 "check-every", "restarts", "fit-epochs", "learning-rate",
                                                 "weight-decay", "hidden", "dropout", "feature-scale", "dimensions",
                                                 "beta", "centres", "normalization", "biases"),
                                   "with --model, which is trained already"));
  if (CoterieOptionGiven(given, "baseline"))
    PetscCall(CoterieRefuseOptions(given, COTERIE_NAMES("start", "fit-epochs", "beta", "centres", "embedding"),
                                   "with --baseline"));
  if (CoterieOptionIs(given, "baseline", "e2e"))
    PetscCall(CoterieRefuseOptions(given, COTERIE_NAMES("dimensions"), "with --baseline e2e"));
  if (CoterieOptionIs(given, "baseline", "two-stage"))
    PetscCall(CoterieRefuseOptions(given, COTERIE_NAMES("soft", "save-model"), "with --baseline two-stage"));
  if (!CoterieOptionGiven(given, "features"))
    PetscCall(CoterieRefuseOptions(given, COTERIE_NAMES("model", "save-model"),
                                   "without --features: a model of the graph alone fits no other graph"));
  if (CoterieOptionReal(given, "observed") < 1)
    PetscCall(CoterieRefuseOptions(given, COTERIE_NAMES("refine"), "with --observed: it would see the hidden edges"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Leiden sees no features. Release 0.1 started from it all the same unless edges were known to be missing, and its
   checkpoints do not say which start they had. */
static CoterieStart ChooseStart(CoterieDetector detector)
{
  const CoterieOptions *given = &detector->options;
  const bool incomplete = CoterieOptionReal(given, "observed") < 1 || CoterieOptionGiven(given, "evaluate-on");

  if (CoterieOptionGiven(given, "start")) return CoterieOptionChoice(given, "start");
  if (CoterieOptionGiven(given, "baseline") || CoterieOptionGiven(given, "model")) return COTERIE_START_RANDOM;
  if (CoterieIsFirstTrainingState(&detector->resumed) && !incomplete) return COTERIE_START_LEIDEN;
  return detector->features.width > 0 ? COTERIE_START_SMOOTH : COTERIE_START_LEIDEN;
}

static CoterieClusterDesign DesignFromOptions(const CoterieOptions *given)
{
  const CoterieTrainingSettings settings = CoterieSettingsFromOptions(given, NULL);
  CoterieClusterDesign          design = {.gcn = CoterieDesignFromOptions(given, &settings),
                                          .k = (int)CoterieOptionInteger(given, "k"),
                                          .direct = CoterieOptionIs(given, "baseline", "e2e"),
                                          .sharpness = CoterieOptionReal(given, "beta"),
                                          .resolution = CoterieOptionReal(given, "resolution")};

  design.gcn.outputs = (int)CoterieOptionInteger(given, "dimensions");
  design.gcn.normalization = CoterieOptionChoice(given, "normalization");
  design.gcn.randomBiases = CoterieOptionIs(given, "biases", "random");
  return design;
}

static PetscErrorCode OpenModel(ClusterNet *net, uint64_t seed)
{
  const CoterieLocal n = net->task.graph->n;

  PetscFunctionBegin;
  PetscCall(CoterieClusterModelOpen(&net->input, &net->design, seed, &net->model));
  PetscCall(CoterieDenseReserve(&net->keptShares, n, net->model.shareWidth));
  if (CoterieOptionGiven(net->options, "embedding"))
    PetscCall(CoterieDenseReserve(&net->keptEmbedding, n, net->model.gcn.outputWidth));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Begin(void *context, uint64_t seed, PETSC_UNUSED int64_t variant)
{
  ClusterNet *const          net = context;
  CoterieClusterModel *const model = &net->model;

  PetscFunctionBegin;
  PetscCall(CoterieClusterModelClose(model));
  PetscCall(CoterieTaskStart(&net->task, &net->input, seed));
  if (net->task.start != COTERIE_START_RANDOM && net->task.startModularity > net->bestStartModularity) {
    net->bestStartModularity = net->task.startModularity;
    PetscCall(PetscArraycpy(net->bestStart, net->task.labels, net->task.graph->n));
  }
  PetscCall(OpenModel(net, seed));
  if (net->task.start != COTERIE_START_RANDOM)
    PetscCall(CoterieGcnImprint(&model->gcn, net->task.labels, CoterieNeuralTuning.imprint));
  else if (!net->design.direct && !net->fixedCentres) {
    PetscCall(CoterieClusterModelEmbed(model, COTERIE_NO_DROPOUT));
    PetscCall(CoterieBlockDownload(&model->gcn.output, model->means.rows * model->means.width));
    PetscCall(CoterieKMeansSeed(&model->means, model->gcn.output.host, net->task.graph->layout->rstart,
                                CoterieSubseed(seed, CENTRES)));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Forward(ClusterNet *net, int64_t epoch, int64_t step, double *loss)
{
  CoterieClusterModel *const model = &net->model;
  const int                  columns = net->design.gcn.outputs, width = model->gcn.outputWidth;
  int                        steps = 1;

  PetscFunctionBegin;
  if (net->fixedCentres) {
    float *const centres = model->means.centres.host;

    CoterieRandomFill(net->design.k, columns, width, CoterieSubseed(model->gcn.seed, CENTRES), 0, 0.5, centres);
    for (int v = 0; v < net->design.k * width; v++) centres[v] += v % width < columns ? 0.5f : 0;
    PetscCall(CoterieKMeansSetCentres(&model->means));
    steps += epoch > CoterieClusterNetTuning.earlyEpochs ? CoterieClusterNetTuning.lateFreeSteps : 1;
  }
  PetscCall(CoterieClusterModelEmbed(model, step));
  PetscCall(CoterieClusterModelScore(model, steps, loss));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Gradient(void *context, int64_t epoch, double *loss)
{
  ClusterNet *const          net = context;
  CoterieClusterModel *const model = &net->model;

  PetscFunctionBegin;
  if (epoch < 0) {
    const PetscInt *labels = NULL;

    PetscCall(CoterieClusterModelEmbed(model, epoch));
    PetscCall(CoterieKMeansFromLabels(&model->means, model->gcn.output.data, net->task.labels, &labels));
    PetscCall(CoterieClusterModelFit(model, labels, loss));
  } else {
    PetscCall(Forward(net, epoch, epoch, loss));
    PetscCall(CoterieClusterModelBackward(model));
    if (!net->design.direct) PetscCall(CoterieKMeansAccept(&model->means));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Check(void *context, int64_t epoch, double *loss)
{
  return Forward(context, epoch, COTERIE_NO_DROPOUT, loss);
}

static PetscErrorCode Keep(void *context)
{
  ClusterNet *const          net = context;
  CoterieClusterModel *const model = &net->model;
  const int64_t              n = net->task.graph->n;

  PetscFunctionBegin;
  PetscCall(CoterieBlockCopyOut(&model->shares, n * model->shareWidth, net->keptShares.data));
  if (net->keptEmbedding.data)
    PetscCall(CoterieBlockCopyOut(&model->gcn.output, n * model->gcn.outputWidth, net->keptEmbedding.data));
  if (CoterieOptionGiven(net->options, "save-model"))
    PetscCall(CoterieClusterModelSave(model, &net->scaling, &net->keptModel));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ArchiveKeptModel(ClusterNet *net, CoterieArchive *archive)
{
  PetscFunctionBegin;
  /* Until a model is kept, the present one lends the arrays their shapes. */
  if (!CoterieBundleCount(&net->keptModel))
    PetscCall(CoterieClusterModelSave(&net->model, &net->scaling, &net->keptModel));
  for (int i = 0; i < CoterieBundleCount(&net->keptModel); i++) {
    const CoterieArray *array = CoterieBundleAt(&net->keptModel, i);
    char                name[sizeof array->name];

    PetscCall(PetscSNPrintf(name, sizeof name, "kept/model/%s", array->name));
    PetscCall(CoterieArchiveArray(archive, name, array->type, array->spread, CoterieArrayRows(array), array->width,
                                  array->values.data));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Archive(void *context, CoterieArchive *archive)
{
  ClusterNet *const          net = context;
  CoterieClusterModel *const model = &net->model;
  const CoterieLocal         n = net->task.graph->n;

  PetscFunctionBegin;
  if (!net->design.direct) {
    PetscCall(CoterieArchiveArray(archive, "centres", COTERIE_FLOAT32, COTERIE_REPLICATED, net->design.k,
                                  model->gcn.outputWidth, model->means.centres.host));
    PetscCall(CoterieKMeansSetCentres(&model->means));
  }
  if (net->task.start != COTERIE_START_RANDOM && CoterieArchiveHas(archive, "start/labels")) {
    PetscCall(CoterieArchiveNumber(archive, "start/modularity", COTERIE_FLOAT64, &net->bestStartModularity));
    PetscCall(
        CoterieArchiveArray(archive, "start/labels", COTERIE_PETSC_INT, COTERIE_DISTRIBUTED, n, 0, net->bestStart));
  }
  PetscCall(CoterieArchiveArray(archive, "kept/shares", COTERIE_FLOAT32, COTERIE_DISTRIBUTED, n, model->shareWidth,
                                net->keptShares.data));
  if (net->keptEmbedding.data)
    PetscCall(CoterieArchiveArray(archive, "kept/embedding", COTERIE_FLOAT32, COTERIE_DISTRIBUTED, n,
                                  model->gcn.outputWidth, net->keptEmbedding.data));
  if (CoterieOptionGiven(net->options, "save-model")) PetscCall(ArchiveKeptModel(net, archive));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The network cannot express every partition, so its best labels may have a lower modularity than those it was fitted
   to. The shares are then replaced by the start's. */
static PetscErrorCode CompareWithStart(ClusterNet *net, CoteriePartition partition)
{
  CoterieTask *const task = &net->task;
  const int64_t      n = task->graph->n, width = net->model.shareWidth;
  float *const       shares = net->keptShares.data;
  double             trained;

  PetscFunctionBegin;
  for (int64_t i = 0; i < n; i++) task->labels[i] = CoterieLargestColumn(task->k, shares + i * width);
  PetscCall(CoterieModularity(task->graph, task->labels, task->resolution, &trained));
  PetscCall(CoteriePartitionNote(partition, "start_modularity", net->bestStartModularity));
  PetscCall(CoteriePartitionNote(partition, "network_modularity", trained));
  if (trained >= net->bestStartModularity) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscArrayzero(shares, n * width));
  for (int64_t i = 0; i < n; i++) shares[i * width + net->bestStart[i]] = 1;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Train(ClusterNet *net, CoterieDetector detector, CoteriePartition partition)
{
  const CoterieTrainingSettings settings = CoterieSettingsFromOptions(net->options, NULL);
  const bool                    fitted = net->task.start != COTERIE_START_RANDOM;
  const CoterieLearner          learner = {.name = "clusternet",
                                           .context = net,
                                           .task = &net->task,
                                           .schedule = CoterieScheduleFromOptions(net->options, &settings, fitted),
                                           .variants = 1,
                                           .begin = Begin,
                                           .gradient = Gradient,
                                           .check = Check,
                                           .keep = Keep,
                                           .archive = Archive,
                                           .parameters = net->model.gcn.parameter,
                                           .parameterCount = COTERIE_GCN_PARAMETERS};

  PetscFunctionBegin;
  net->bestStartModularity = -INFINITY;
  PetscCall(PetscMalloc1(net->task.graph->n, &net->bestStart));
  PetscCall(CoterieTrain(detector, &learner, partition));
  if (fitted) PetscCall(CompareWithStart(net, partition));
  partition->model = net->keptModel;
  net->keptModel = (CoterieBundle){0};
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ApplyModel(ClusterNet *net, CoterieDetector detector, CoteriePartition partition)
{
  double loss;

  PetscFunctionBegin;
  PetscCall(OpenModel(net, 0));
  PetscCall(CoterieClusterModelLoad(&net->model, &detector->model));
  PetscCall(CoterieModelGetNumbers(detector->comm, &detector->model, net->design.k, &net->number));
  PetscCall(Check(net, 0, &loss));
  PetscCheck(isfinite(loss), detector->comm, COTERIE_ERR_INPUT, "--model: the model gives values that are not finite");
  PetscCall(Keep(net));
  PetscCall(CoteriePartitionNote(partition, "loss", loss));
  partition->stopReason = "model_applied";
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Deliver(ClusterNet *net, CoteriePartition partition)
{
  const int k = net->design.k, columns = net->model.gcn.design.outputs;
  float    *rows;

  PetscFunctionBegin;
  PetscCall(CoterieClusterModelClose(&net->model));
  if (net->keptEmbedding.data) {
    PetscCall(CoterieTaskReturn(&net->task, columns, net->keptEmbedding.data, &rows));
    PetscCall(CoterieBundleAppend(&partition->details, "embedding", COTERIE_FLOAT32, COTERIE_DISTRIBUTED, partition->n,
                                  columns, rows));
    PetscCall(PetscFree(rows));
  }
  PetscCall(CoterieTaskReturn(&net->task, k, net->keptShares.data, &rows));
  for (int64_t i = 0; i < partition->n; i++) partition->community[i] = CoterieLargestColumn(k, rows + i * k);
  PetscCall(CoterieModelRecordNumbers(net->task.given, k, partition));
  if (net->number) {
    for (int64_t i = 0; i < partition->n; i++) partition->community[i] = net->number[partition->community[i]];
    CoterieNumberColumns(partition->n, k, net->number, rows);
    PetscCall(CoteriePartitionKeepNumbers(partition, k));
  }
  if (CoterieOptionGiven(net->options, "soft")) {
    partition->soft = rows;
    partition->softWidth = k;
  } else PetscCall(PetscFree(rows));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Run(ClusterNet *net, CoterieDetector detector, CoteriePartition partition)
{
  CoterieTask *const task = &net->task;
  const bool         trained = CoterieOptionGiven(net->options, "model");

  PetscFunctionBegin;
  if (trained)
    PetscCall(CoterieClusterModelReadDesign(detector->comm, &detector->model, detector->features.width, &net->design,
                                            &net->scaling));
  task->k = net->design.k;
  task->onePass = trained;
  PetscCall(CoterieTaskOpen(task));
  PetscCall(CoterieTaskOpenDomain(task, PetscMax(task->k, PetscMax(net->design.gcn.hidden, net->design.gcn.outputs))));
  net->design.k = task->k;
  if (!trained)
    PetscCall(CoterieScalingFromOptions(net->options, COTERIE_SCALE_MAX, task->graph, task->features, &net->scaling));
  PetscCall(CoterieSignalOpen(&task->domain, task->features, &net->scaling, &net->input));
  if (CoterieOptionIs(net->options, "baseline", "two-stage")) {
    PetscCall(CoterieTwoStages(detector, task, &net->input, &net->design.gcn, partition));
  } else {
    PetscCall((trained ? ApplyModel : Train)(net, detector, partition));
    PetscCall(Deliver(net, partition));
  }
  PetscCall(CoteriePartitionNote(partition, "k", task->k));
  if (task->observed < 1) PetscCall(CoteriePartitionNote(partition, "observed_edges", (double)task->graph->edges));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Detect(CoterieDetector detector, CoterieGraph graph, CoteriePartition partition)
{
  const CoterieOptions *given = &detector->options;
  ClusterNet            net = {.options = given,
                               .task = {.given = graph,
                                        .device = detector->device,
                                        .features = detector->features.width > 0 ? &detector->features : NULL,
                                        .resumed = &detector->resumed,
                                        .observed = CoterieOptionReal(given, "observed"),
                                        .resolution = CoterieOptionReal(given, "resolution"),
                                        .seed = CoterieOptionInteger(given, "seed"),
                                        .start = ChooseStart(detector)},
                               .design = DesignFromOptions(given),
                               .fixedCentres = CoterieOptionIs(given, "centres", "fixed")};

  PetscFunctionBegin;
  const PetscErrorCode status = Run(&net, detector, partition);

  PetscCall(CoterieClusterModelClose(&net.model));
  PetscCall(CoterieSignalClose(&net.input));
  PetscCall(CoterieScalingClear(&net.scaling));
  PetscCall(CoterieDenseClear(&net.keptShares));
  PetscCall(CoterieDenseClear(&net.keptEmbedding));
  PetscCall(CoterieBundleClear(&net.keptModel));
  PetscCall(PetscFree(net.bestStart));
  PetscCall(PetscFree(net.number));
  PetscCall(CoterieTaskClose(&net.task));
  PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static CoterieCost Cost(const CoterieOptions *given, const CoterieWorkload *work)
{
  const int k = CoterieOptionGiven(given, "k") ? (int)CoterieOptionInteger(given, "k") : CoterieNeuralTuning.mostChosen;
  const int dimensions = (int)CoterieOptionInteger(given, "dimensions");
  const CoterieTrainingSettings settings = CoterieSettingsFromOptions(given, NULL);
  CoterieCost                   cost = CoterieTrainingCost(given, &settings, work, work->featureWidth == 0, dimensions);

  /* The embedding's gradient, and four sets of shares: before and after the step, their gradient, and the best. */
  cost.bytes += sizeof(float) * work->nodes * (CoteriePadded(dimensions) + 4 * CoteriePadded(k) + 3);
  cost.deviceBytes +=
      sizeof(float) * ((work->nodes + work->ghosts) * (CoteriePadded(dimensions) + 4 * CoteriePadded(k)) +
                       2.0 * CoteriePadded(dimensions) * CoteriePadded(k));
  return cost;
}

static const char *HostOnly(PETSC_UNUSED const CoterieOptions *given)
{
  return NULL;
}

const CoterieMethod CoterieClusterNet = {.name = "clusternet",
                                         .summary = "a graph neural network trained end to end on modularity",
                                         .options = options,
                                         .check = CheckOptions,
                                         .detect = Detect,
                                         .cost = Cost,
                                         .hostOnly = HostOnly};
