#include "methods/clusternet/model.h"

PetscErrorCode CoterieClusterModelOpen(CoterieSignal *input, const CoterieClusterDesign *design, uint64_t seed,
                                       CoterieClusterModel *model)
{
  const CoterieGraph graph = input->convolution->graph;
  const double       meanWeight = graph->totalDegree / (2 * (double)graph->edges); /* the convolution's unit */

  PetscFunctionBegin;
  *model = (CoterieClusterModel){.design = *design, .shareWidth = CoteriePadded(design->k)};
  if (design->direct) model->design.gcn.outputs = design->k;
  PetscCall(CoterieGcnOpen(input, &model->design.gcn, seed, &model->gcn));
  PetscCall(CoterieBlockReserve(&model->shares, graph->n, model->shareWidth));
  PetscCall(CoterieBlockReserve(&model->shareGradient, graph->n, model->shareWidth));
  if (!design->direct) {
    PetscCall(
        CoterieKMeansOpen(graph->comm, graph->n, model->gcn.outputWidth, design->k, design->sharpness, &model->means));
    PetscCall(CoterieBlockReserve(&model->embeddingGradient, graph->n, model->gcn.outputWidth));
  }
  PetscCall(PetscMalloc3(graph->n, &model->inverseLength, graph->n, &model->degree, graph->n, &model->loops));
  for (CoterieLocal i = 0; i < graph->n; i++) {
    model->degree[i] = (float)(graph->degree[i] / meanWeight);
    model->loops[i] = (float)(2 * (CoterieGraphLoop(graph, i) / meanWeight));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieClusterModelClose(CoterieClusterModel *model)
{
  PetscFunctionBegin;
  PetscCall(CoterieGcnClose(&model->gcn));
  PetscCall(CoterieKMeansClose(&model->means));
  PetscCall(CoterieBlockClear(&model->shares));
  PetscCall(CoterieBlockClear(&model->shareGradient));
  PetscCall(CoterieBlockClear(&model->embeddingGradient));
  PetscCall(PetscFree3(model->inverseLength, model->degree, model->loops));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieClusterModelEmbed(CoterieClusterModel *model, int64_t step)
{
  CoterieGcn *const gcn = &model->gcn;

  PetscFunctionBegin;
  PetscCall(CoterieGcnForward(gcn, NULL, step));
  if (!model->design.direct) CoterieUnitRows(gcn->graph->n, gcn->outputWidth, gcn->output.data, model->inverseLength);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* By community: the weight inside, from A r, and the sum of the degrees. */
COTERIE_VECTORIZED static void Measure(const CoterieClusterModel *model, CoterieSums *inside, CoterieSums *degree)
{
  const int64_t rows = model->gcn.graph->n;
  const int     width = model->shareWidth;
  const float  *r = model->shares.data, *product = model->shareGradient.data;

  for (int64_t i = 0; i < rows; i++, r += width, product += width) {
    for (int j = 0; j < width; j += COTERIE_LANES) {
      COTERIE_AT(inside->recent + j) += COTERIE_AT(r + j) * COTERIE_AT(product + j);
      COTERIE_AT(degree->recent + j) += COTERIE_AT(r + j) * model->degree[i];
    }
    CoterieSumsCarry(inside, i, rows);
    CoterieSumsCarry(degree, i, rows);
  }
}

/* Turns A r into a multiple of B r. */
COTERIE_VECTORIZED static void SubtractExpected(const CoterieClusterModel *model, const float expected[], float scale)
{
  const int width = model->shareWidth;
  float    *product = model->shareGradient.data;

  for (int64_t i = 0; i < model->gcn.graph->n; i++, product += width) {
    for (int j = 0; j < width; j += COTERIE_LANES)
      COTERIE_AT(product + j) = scale * (COTERIE_AT(product + j) - model->degree[i] * COTERIE_AT(expected + j));
  }
}

static PetscErrorCode ModularityLoss(CoterieClusterModel *model, double *loss)
{
  CoterieConvolution *const convolution = model->gcn.input->convolution;
  const CoterieGraph        graph = convolution->graph;
  const double              totalDegree = 2 * (double)graph->edges, resolution = model->design.resolution;
  const CoterieSparse       adjacency = {.rows = graph->n,
                                         .columns = graph->n + graph->ghostCount,
                                         .offset = graph->offset,
                                         .column = graph->neighbor,
                                         .value = convolution->value,
                                         .diagonal = graph->hasLoops ? model->loops : NULL};
  CoterieSums               inside, degree;
  float                     expected[COTERIE_MOST_COLUMNS];

  PetscFunctionBegin;
  PetscCall(CoterieConvolutionMultiply(convolution, &adjacency, NULL, model->shareWidth, model->shares.data,
                                       model->shareGradient.data));
  CoterieSumsOpen(&inside, model->shareWidth);
  CoterieSumsOpen(&degree, model->shareWidth);
  Measure(model, &inside, &degree);
  PetscCall(CoterieSumsShare(graph->comm, &inside, &degree));
  *loss = 0;
  for (int c = 0; c < model->shareWidth; c++) {
    const double share = degree.total[c] / totalDegree;

    *loss += resolution * share * share - inside.total[c] / totalDegree;
    expected[c] = (float)(resolution * share);
  }
  SubtractExpected(model, expected, (float)(-2 / totalDegree));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieClusterModelScore(CoterieClusterModel *model, int freeSteps, double *loss)
{
  const int64_t rows = model->gcn.graph->n;
  const float  *z = model->gcn.output.data;

  PetscFunctionBegin;
  if (model->design.direct) {
    PetscCall(PetscArraycpy(model->shares.data, z, rows * model->shareWidth));
    CoterieSoftmax(rows, model->design.k, 1, model->shares.data);
  } else {
    for (int step = 0; step <= freeSteps; step++) {
      if (step > 0) CoterieKMeansAccept(&model->means);
      PetscCall(CoterieKMeansStep(&model->means, z));
    }
    CoterieKMeansAssign(&model->means, z, model->means.moved.data, model->shares.data);
  }
  PetscCall(ModularityLoss(model, loss));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode EmbeddingBackward(CoterieClusterModel *model)
{
  CoterieGcn *const gcn = &model->gcn;

  PetscFunctionBegin;
  CoterieUnitRowsBack(gcn->graph->n, gcn->outputWidth, gcn->output.data, model->inverseLength,
                      model->embeddingGradient.data);
  PetscCall(CoterieGcnBackward(gcn, model->embeddingGradient.data));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieClusterModelBackward(CoterieClusterModel *model)
{
  CoterieGcn *const gcn = &model->gcn;

  PetscFunctionBegin;
  if (model->design.direct) {
    CoterieSoftmaxBack(gcn->graph->n, model->design.k, 1, model->shares.data, model->shareGradient.data);
    PetscCall(CoterieGcnBackward(gcn, model->shareGradient.data));
  } else {
    PetscCall(CoterieKMeansBackward(&model->means, gcn->output.data, model->shares.data, model->shareGradient.data,
                                    model->embeddingGradient.data));
    PetscCall(EmbeddingBackward(model));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieClusterModelFit(CoterieClusterModel *model, const PetscInt labels[], double *loss)
{
  const CoterieGraph   graph = model->gcn.graph;
  const CoterieKMeans *means = &model->means;
  const float          scale = means->sharpness / (float)graph->layout->N;
  float *const         error = model->shareGradient.data;

  PetscFunctionBegin;
  CoterieKMeansAssign(means, model->gcn.output.data, means->centres.data, error);
  *loss = 0;
  for (int64_t i = 0; i < graph->n; i++) {
    float *const row = error + i * model->shareWidth;

    *loss -= logf(row[labels[i]]) / (double)graph->layout->N;
    row[labels[i]] -= 1;
    for (int c = 0; c < model->shareWidth; c++) row[c] *= scale;
  }
  PetscCall(CoterieAllreduce(graph->comm, loss, 1, MPI_DOUBLE, MPI_SUM));
  CoterieProduct(graph->n, model->shareWidth, means->width, error, means->centres.data, false,
                 model->embeddingGradient.data);
  PetscCall(EmbeddingBackward(model));
  PetscFunctionReturn(PETSC_SUCCESS);
}
