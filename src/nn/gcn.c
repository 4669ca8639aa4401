#include "nn/gcn.h"

/* With the adjacency matrix as input, W1 has a row for each node while the loss is a mean. Past this many rows the
   penalty on W1 is a mean too, or it would drown the loss. */
#define DECAYED_ROWS 1024.0

/* A few of Adam's steps, so that an imprint outlasts the first of them and yields to many. */
#define IMPRINT_BOUND 0.03

enum { INPUT_DROPOUT = COTERIE_GCN_PARAMETERS, HIDDEN_DROPOUT, NEIGHBORS, IMPRINT };

static void Initialize(CoterieGcn *gcn)
{
  const CoterieGcnDesign *design = &gcn->design;
  const bool              byNode = gcn->input->kind == COTERIE_SIGNAL_ADJACENCY;
  const int64_t           inputs[] = {gcn->input->columns, design->hidden};

  for (int layer = 0; layer < 2; layer++) {
    CoterieParameter *weights = &gcn->parameter[2 * layer], *bias = weights + 1;
    const bool        distributed = weights->spread == COTERIE_DISTRIBUTED;

    CoterieRandomFill(distributed ? weights->rows : inputs[layer], weights->columns, weights->width,
                      CoterieSubseed(gcn->seed, 2 * layer), distributed ? gcn->graph->layout->rstart : 0,
                      sqrt(6.0 / (double)(inputs[layer] + weights->columns)), weights->value.data);
    if (design->randomBiases)
      CoterieRandomFill(1, bias->columns, bias->width, CoterieSubseed(gcn->seed, 2 * layer + 1), 0,
                        1 / sqrt(bias->columns), bias->value.data);
    weights->decay = (float)design->decay;
  }
  if (byNode) gcn->parameter[COTERIE_W1].decay *= (float)fmin(1, DECAYED_ROWS / (double)inputs[0]);
}

PetscErrorCode CoterieGcnOpen(CoterieSignal *input, const CoterieGcnDesign *design, uint64_t seed, CoterieGcn *gcn)
{
  const CoterieGraph  graph = input->convolution->graph;
  const CoterieLocal  known = graph->n + graph->ghostCount;
  const CoterieSpread spread = input->kind == COTERIE_SIGNAL_ADJACENCY ? COTERIE_DISTRIBUTED : COTERIE_REPLICATED;
  CoterieParameter   *p = gcn->parameter;

  PetscFunctionBegin;
  *gcn = (CoterieGcn){.design = *design, .graph = graph, .input = input, .seed = seed};
  gcn->hiddenWidth = CoteriePadded(design->hidden);
  gcn->outputWidth = CoteriePadded(design->outputs);
  gcn->activation.comm = graph->comm;
  gcn->activation.width = gcn->hiddenWidth;
  gcn->activation.batchNorm = design->batchNorm;

  PetscCall(CoterieParameterOpen("w1", spread, input->weightRows, design->hidden, &p[COTERIE_W1]));
  PetscCall(CoterieParameterOpen("b1", COTERIE_REPLICATED, 1, design->hidden, &p[COTERIE_B1]));
  PetscCall(CoterieParameterOpen("w2", COTERIE_REPLICATED, gcn->hiddenWidth, design->outputs, &p[COTERIE_W2]));
  PetscCall(CoterieParameterOpen("b2", COTERIE_REPLICATED, 1, design->outputs, &p[COTERIE_B2]));
  Initialize(gcn);

  PetscCall(CoterieBlockReserve(&gcn->hidden, graph->n, gcn->hiddenWidth));
  PetscCall(CoterieBlockReserve(&gcn->spare, graph->n, gcn->hiddenWidth));
  PetscCall(CoterieBlockReserve(&gcn->output, design->outputGhosts ? known : graph->n, gcn->outputWidth));
  if (input->kind == COTERIE_SIGNAL_DENSE)
    PetscCall(CoterieBlockReserve(&gcn->smoothed, graph->n, (int)input->weightRows));
  PetscCall(PetscMalloc1(known, &gcn->columnScale));
  PetscCall(PetscArraycpy(gcn->columnScale, input->convolution->inverseRoot, graph->n));
  PetscCall(CoterieGraphUpdateGhosts(graph, MPI_FLOAT, gcn->columnScale));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieGcnClose(CoterieGcn *gcn)
{
  PetscFunctionBegin;
  for (int p = 0; p < COTERIE_GCN_PARAMETERS; p++) PetscCall(CoterieParameterClose(&gcn->parameter[p]));
  for (int level = 0; level < 3; level++) PetscCall(CoterieHopClear(&gcn->hop[level]));
  PetscCall(CoterieBlockClear(&gcn->hidden));
  PetscCall(CoterieBlockClear(&gcn->spare));
  PetscCall(CoterieBlockClear(&gcn->output));
  PetscCall(CoterieBlockClear(&gcn->smoothed));
  PetscCall(PetscFree(gcn->columnScale));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static CoterieDropout DropoutAt(const CoterieGcn *gcn, double rate, int purpose, int64_t step)
{
  return CoterieDropoutAt(step == COTERIE_NO_DROPOUT ? 0 : rate, CoterieSubseed(gcn->seed, purpose), step);
}

/* Works back from the outputs wanted to the rows that each layer must compute. */
static PetscErrorCode Sample(CoterieGcn *gcn, CoterieDropout inputDropout, int64_t step)
{
  const CoterieConvolution *c = gcn->input->convolution;
  const bool                symmetric = gcn->design.normalization == COTERIE_SYMMETRIC;
  const uint64_t            seed = CoterieSubseed(gcn->seed, NEIGHBORS);
  CoterieSampling           sampling = {.value = c->value,
                                        .diagonal = c->diagonal,
                                        .rowScale = symmetric ? c->inverseRoot : c->inverse,
                                        .columnScale = symmetric ? gcn->columnScale : NULL,
                                        .dropout = CoterieDropoutAt(0, 0, 0),
                                        .fanout = gcn->design.fanout};

  PetscFunctionBegin;
  for (int level = 0; level < 2; level++) {
    sampling.seed = CoterieRandom(seed, level, step);
    PetscCall(CoterieHopSample(&gcn->hop[level], gcn->graph, gcn->nodes[level], &sampling));
    gcn->nodes[level + 1] = gcn->hop[level].sources;
  }
  if (gcn->input->kind == COTERIE_SIGNAL_ADJACENCY) {
    sampling = (CoterieSampling){.value = c->value,
                                 .rowScale = gcn->input->rowScale,
                                 .dropout = inputDropout,
                                 .fanout = gcn->design.fanout,
                                 .seed = CoterieRandom(seed, 2, step)};
    PetscCall(CoterieHopSample(&gcn->hop[2], gcn->graph, gcn->nodes[2], &sampling));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* In place; level 0 is the convolution nearest the output. */
static PetscErrorCode Convolve(CoterieGcn *gcn, int level, int width, float x[])
{
  if (gcn->partial) return CoterieHopForward(&gcn->hop[level], width, x, false, x);
  return CoterieConvolutionApply(gcn->input->convolution, gcn->design.normalization, width, x, x);
}

static PetscErrorCode ConvolveBack(CoterieGcn *gcn, int level, int width, float x[])
{
  const bool symmetric = gcn->design.normalization == COTERIE_SYMMETRIC;

  if (gcn->partial) return CoterieHopBackward(&gcn->hop[level], width, x, x);
  return CoterieConvolutionApply(gcn->input->convolution, symmetric ? COTERIE_SYMMETRIC : COTERIE_MEAN_TRANSPOSED,
                                 width, x, x);
}

static PetscErrorCode FirstLayer(CoterieGcn *gcn, CoterieDropout dropout)
{
  CoterieSignal *const input = gcn->input;
  const float         *w1 = gcn->parameter[COTERIE_W1].value.data;

  PetscFunctionBegin;
  if (input->kind == COTERIE_SIGNAL_DENSE) {
    const int  width = (int)input->weightRows;
    const bool whole = !gcn->partial && !dropout.threshold;

    if (!whole || !gcn->smoothedIsWhole) {
      CoterieDropRows(gcn->nodes[2], dropout, width, input->dense.data, gcn->smoothed.data);
      PetscCall(Convolve(gcn, 1, width, gcn->smoothed.data));
    }
    gcn->smoothedIsWhole = whole;
    CoterieProduct(gcn->nodes[1].count, width, gcn->hiddenWidth, gcn->smoothed.data, w1, false, gcn->hidden.data);
  } else {
    PetscCall(CoterieSignalMultiply(input, gcn->nodes[2], dropout, gcn->partial ? &gcn->hop[2] : NULL, gcn->hiddenWidth,
                                    w1, gcn->hidden.data));
    PetscCall(Convolve(gcn, 1, gcn->hiddenWidth, gcn->hidden.data));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FirstLayerBack(CoterieGcn *gcn, float gradient[])
{
  CoterieSignal *const    input = gcn->input;
  CoterieParameter *const w1 = &gcn->parameter[COTERIE_W1];

  PetscFunctionBegin;
  if (input->kind == COTERIE_SIGNAL_DENSE) {
    CoterieProductAcross(gcn->nodes[1].count, (int)input->weightRows, gcn->hiddenWidth, gcn->smoothed.data, gradient,
                         w1->gradient);
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  if (input->kind == COTERIE_SIGNAL_ADJACENCY) {
    w1->gradient = gradient;
    w1->touched = gcn->partial ? gcn->hop[2].sources : gcn->nodes[2];
  }
  PetscCall(ConvolveBack(gcn, 1, gcn->hiddenWidth, gradient));
  PetscCall(CoterieSignalMultiplyBack(input, gcn->hiddenWidth, gradient, w1->gradient));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static const float *Activated(const CoterieGcn *gcn)
{
  return gcn->design.batchNorm ? gcn->spare.data : gcn->hidden.data;
}

PetscErrorCode CoterieGcnForward(CoterieGcn *gcn, const CoterieNodes *nodes, int64_t step)
{
  const CoterieNodes      all = {gcn->graph->n, NULL, gcn->graph->layout->rstart};
  const CoterieDropout    inputDropout = DropoutAt(gcn, gcn->design.inputDropout, INPUT_DROPOUT, step);
  const CoterieParameter *p = gcn->parameter;

  PetscFunctionBegin;
  gcn->partial = nodes != NULL;
  for (int level = 0; level < 3; level++) gcn->nodes[level] = nodes ? *nodes : all;
  if (gcn->partial) PetscCall(Sample(gcn, inputDropout, step));
  PetscCall(FirstLayer(gcn, inputDropout));

  /* Sampling widens the hidden values, and W2 is trained to that scale, so a whole pass must keep it. */
  gcn->noisy |= gcn->partial && gcn->design.fanout;
  gcn->activation.reuseStatistics = gcn->noisy && !gcn->partial;
  gcn->activation.nodes = gcn->nodes[1];
  gcn->activation.dropout = DropoutAt(gcn, gcn->design.hiddenDropout, HIDDEN_DROPOUT, step);
  PetscCall(CoterieActivationForward(&gcn->activation, p[COTERIE_B1].value.data, gcn->hidden.data, gcn->spare.data));

  CoterieProduct(gcn->nodes[1].count, gcn->hiddenWidth, gcn->outputWidth, Activated(gcn), p[COTERIE_W2].value.data,
                 false, gcn->output.data);
  PetscCall(Convolve(gcn, 0, gcn->outputWidth, gcn->output.data));
  CoterieAddBias(gcn->nodes[0].count, gcn->outputWidth, p[COTERIE_B2].value.data, gcn->output.data);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieGcnBackward(CoterieGcn *gcn, float gradient[])
{
  const CoterieLocal hiddenRows = gcn->nodes[1].count;
  CoterieParameter  *p = gcn->parameter;
  double             sums[COTERIE_MOST_COLUMNS];

  PetscFunctionBegin;
  CoterieColumnSums(gcn->nodes[0].count, gcn->outputWidth, gradient, sums);
  for (int j = 0; j < gcn->outputWidth; j++) p[COTERIE_B2].gradient[j] = (float)sums[j];
  PetscCall(ConvolveBack(gcn, 0, gcn->outputWidth, gradient));
  CoterieProductAcross(hiddenRows, gcn->hiddenWidth, gcn->outputWidth, Activated(gcn), gradient,
                       p[COTERIE_W2].gradient);
  CoterieProductBack(hiddenRows, gcn->hiddenWidth, gcn->outputWidth, gradient, p[COTERIE_W2].value.data,
                     gcn->spare.data);
  PetscCall(CoterieActivationBackward(&gcn->activation, gcn->hidden.data, gcn->spare.data, p[COTERIE_B1].gradient));
  PetscCall(FirstLayerBack(gcn, gcn->spare.data));
  for (int i = 0; i < COTERIE_GCN_PARAMETERS; i++) PetscCall(CoterieParameterSumGradient(gcn->graph->comm, &p[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void CoterieGcnUpdate(CoterieGcn *gcn, double rate, int64_t step)
{
  for (int p = 0; p < COTERIE_GCN_PARAMETERS; p++) CoterieParameterUpdate(&gcn->parameter[p], rate, step);
}

PetscErrorCode CoterieGcnArchive(CoterieGcn *gcn, CoterieArchive *archive)
{
  PetscFunctionBegin;
  for (int p = 0; p < COTERIE_GCN_PARAMETERS; p++) PetscCall(CoterieParameterArchive(&gcn->parameter[p], archive));
  PetscCall(CoterieArchiveNumber(archive, "norm/noisy", COTERIE_INT32, &gcn->noisy));
  PetscCall(CoterieArchiveArray(archive, "norm/mean", COTERIE_FLOAT32, COTERIE_REPLICATED, gcn->hiddenWidth, 0,
                                gcn->activation.mean));
  PetscCall(CoterieArchiveArray(archive, "norm/scale", COTERIE_FLOAT32, COTERIE_REPLICATED, gcn->hiddenWidth, 0,
                                gcn->activation.inverseDeviation));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void CoterieGcnImprint(CoterieGcn *gcn, const PetscInt labels[])
{
  const CoterieParameter *w1 = &gcn->parameter[COTERIE_W1];
  const uint64_t          seed = CoterieSubseed(gcn->seed, IMPRINT);

  if (w1->spread != COTERIE_DISTRIBUTED) return;
  for (int64_t i = 0; i < w1->rows; i++)
    CoterieRandomFill(1, w1->columns, w1->width, seed, labels[i], IMPRINT_BOUND, w1->value.data + i * w1->width);
}
