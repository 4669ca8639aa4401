#include "methods/clusternet/confidence.h"

#include "core/threads.h"
#include "nn/product.h"
#include "nn/rows.h"
#include "partition/partition.h"

/* The exponent lies between 2^-HALVINGS and 1, and its logarithm is found by this many bisections. */
enum { HALVINGS = 10, BISECTIONS = 10 };

typedef struct {
  CoterieGraph        graph;
  int                 k, width;
  CoterieProcessor    host;
  CoterieBlock        logShares, scratch;
  PetscInt           *labels, *known; /* the second has the ghosts' too */
  const CoterieBlock *factors;
  int                 columns;
  CoterieBlock        means; /* of the factors in each community, and then what ranks those by distance */
  float               exponent;
} Fit;

/* The mean over a node's edges of the logarithm of its share in the neighbour's community. A node without any counts
   its own label. */
static void NeighborsTile(void *context, const CoterieTile *tile)
{
  const Fit         *fit = context;
  const CoterieRows *rows = fit->graph->rows;
  double             total = 0;

  for (int64_t i = tile->first; i < tile->first + tile->count; i++) {
    const float *logShare = fit->logShares.host + i * fit->width;
    double       sum = 0, weight = 0;

    for (int64_t e = rows->offset[i]; e < rows->offset[i + 1]; e++) {
      sum += CoterieGraphWeight(fit->graph, e) / fit->graph->totalDegree * logShare[fit->known[rows->neighbor[e]]];
      weight += CoterieGraphWeight(fit->graph, e) / fit->graph->totalDegree;
    }
    total += weight > 0 ? sum / weight : logShare[fit->labels[i]];
  }
  *tile->total[0] += (float)total;
}

static const float *FactorRows(const Fit *fit, const CoterieTile *tile)
{
  return fit->factors->host + tile->first * CoteriePadded(fit->columns);
}

static void MeansTile(void *context, const CoterieTile *tile)
{
  const Fit   *fit = context;
  const int    width = CoteriePadded(fit->columns);
  const float *factors = FactorRows(fit, tile);

  for (int64_t i = 0; i < tile->count; i++) {
    const PetscInt label = fit->labels[tile->first + i];

    for (int j = 0; j < width; j++) tile->total[0][label * width + j] += factors[i * width + j];
    tile->total[1][label]++;
  }
}

/* The logarithm of a node's share in the community whose mean is nearest to its factors. */
static void NearestTile(void *context, const CoterieTile *tile)
{
  const Fit   *fit = context;
  float *const nearness = CoterieTileScratch(tile, &fit->scratch, fit->width);

  CoterieProductBack(tile, fit->k, fit->columns, FactorRows(fit, tile), fit->means.host, nearness);
  CoterieAddBias(tile, fit->width, fit->means.host + fit->width * CoteriePadded(fit->columns), nearness);
  for (int64_t i = 0; i < tile->count; i++)
    *tile->total[0] +=
        fit->logShares.host[(tile->first + i) * fit->width + CoterieLargestColumn(fit->k, nearness + i * fit->width)];
}

static PetscErrorCode ForetellFactors(Fit *fit, double *foretold)
{
  const int width = CoteriePadded(fit->columns);
  double    size[COTERIE_MOST_COLUMNS];

  PetscFunctionBegin;
  PetscCall(CoterieBlockReserve(NULL, &fit->means, fit->width, width + 1));
  PetscCall(CoterieSweep(&fit->host, fit->graph->n, MeansTile, fit,
                         .total = {{fit->k * width, .floats = fit->means.host}, {fit->k, .doubles = size}}));
  for (int c = 0; c < fit->k; c++) {
    float *const mean = fit->means.host + c * width;

    for (int j = 0; j < width; j++) mean[j] /= (float)fmax(size[c], 1);
    fit->means.host[fit->width * width + c] = size[c] > 0 ? -0.5f * CoterieDot(width, mean, mean) : -INFINITY;
  }
  PetscCall(CoterieSweep(&fit->host, fit->graph->n, NearestTile, fit, .total = {{1, .doubles = foretold}}));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The logarithm of the first shares, as the tempered ones expect it. */
static void ExpectTile(void *context, const CoterieTile *tile)
{
  const Fit   *fit = context;
  const float *logShares = CoterieTileRows(tile, &fit->logShares, fit->width);
  float *const tempered = CoterieTileScratch(tile, &fit->scratch, fit->width);

  CoterieSoftmax(tile, fit->k, fit->exponent, logShares, NULL, tempered);
  *tile->total[0] += CoterieDot((int)tile->count * fit->width, tempered, logShares);
}

static void LogTile(void *context, const CoterieTile *tile)
{
  const Fit *fit = context;

  for (int64_t i = tile->first; i < tile->first + tile->count; i++) {
    float *const row = fit->logShares.host + i * fit->width;

    fit->labels[i] = CoterieLargestColumn(fit->k, row);
    for (int c = 0; c < fit->k; c++) row[c] = logf(row[c]);
  }
}

/* The likelihood is highest where the logarithm that is expected is the one that was foretold. The first rises with
   the exponent. */
static PetscErrorCode Run(Fit *fit, const float shares[], double *exponent)
{
  const CoterieLocal n = fit->graph->n;
  double             foretold, ofFactors = -INFINITY, expected, low = -HALVINGS, high = 0;

  PetscFunctionBegin;
  PetscCall(CoterieBlockReserve(NULL, &fit->logShares, n, fit->width));
  PetscCall(CoterieScratchReserve(NULL, &fit->scratch, n, fit->width));
  PetscCall(PetscMalloc1(n, &fit->labels));
  CoterieCopy(fit->logShares.host, shares, (size_t)n * fit->width * sizeof(float));
  PetscCall(CoterieSweep(&fit->host, n, LogTile, fit));
  PetscCall(CoterieLabelsWithGhosts(fit->graph, fit->labels, &fit->known));
  PetscCall(CoterieSweep(&fit->host, n, NeighborsTile, fit, .total = {{1, .doubles = &foretold}}));
  if (fit->factors) PetscCall(ForetellFactors(fit, &ofFactors));
  for (int step = 0; step < BISECTIONS; step++) {
    const double middle = (low + high) / 2;

    fit->exponent = (float)exp2(middle);
    PetscCall(CoterieSweep(&fit->host, n, ExpectTile, fit, .total = {{1, .doubles = &expected}}));
    if (expected < fmax(foretold, ofFactors)) low = middle;
    else high = middle;
  }
  *exponent = exp2(high);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieFitExponent(CoterieClusterState *state, double *exponent)
{
  const CoterieGraph graph = state->task.graph;
  Fit                fit = {graph, state->design.k, CoteriePadded(state->design.k), .host.comm = graph->comm};

  PetscFunctionBegin;
  if (state->factors.count) {
    fit.factors = &state->input.dense;
    fit.columns = state->factors.count;
    PetscCall(CoterieBlockDownload(&state->input.dense, graph->n * state->input.weightRows));
  }
  PetscCall(Run(&fit, state->keptShares.data, exponent));
  PetscCall(CoterieProcessorClose(&fit.host));
  PetscCall(CoterieBlockClear(&fit.logShares));
  PetscCall(CoterieBlockClear(&fit.scratch));
  PetscCall(CoterieBlockClear(&fit.means));
  PetscCall(PetscFree(fit.labels));
  PetscCall(PetscFree(fit.known));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void CoterieTemper(int64_t rows, int k, double exponent, float shares[])
{
  COTERIE_PARALLEL_FOR(rows * k)
  for (int64_t i = 0; i < rows; i++) {
    float *const row = shares + i * k;
    const int    label = CoterieLargestColumn(k, row);
    float        sum = 0;

    for (int c = 0; c < k; c++) sum += row[c] = powf(row[c], (float)exponent);
    for (int c = 0; c < k; c++) row[c] /= sum;
    if (CoterieLargestColumn(k, row) != label) row[label] = nextafterf(row[CoterieLargestColumn(k, row)], 2);
  }
}
