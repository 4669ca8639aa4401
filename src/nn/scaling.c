#include "nn/scaling.h"

#include "core/threads.h"

#define NARROW_COLUMNS 64
#define FULL_SHARE     0.25

/* Features are like counts if less than this share of the values is not zero, in the rows that are present. */
#define COUNTS_SHARE 0.5

/* A column that varies by less than this share of its mean varies by the rounding of a float. */
#define LEAST_VARIATION 1e-7

CoterieRowValues CoterieFeatureRow(const CoterieFeatures *features, int64_t node)
{
  const int64_t start = features->sparse ? features->offset[node] : node * features->width;
  const int64_t count = features->sparse ? features->offset[node + 1] - start : features->width;

  for (int64_t e = 0; e < count; e++) {
    if (features->value[start + e] != 0)
      return (CoterieRowValues){count, features->sparse ? features->column + start : NULL, features->value + start};
  }
  return (CoterieRowValues){0};
}

int64_t CoterieCountNonzeros(CoterieRowValues row)
{
  int64_t count = 0;

  for (int64_t e = 0; e < row.count; e++) count += row.value[e] != 0;
  return count;
}

double CoterieRowFactor(CoterieRowValues row, CoterieRowScaling scaling)
{
  double size = 0;

  if (scaling == COTERIE_SCALE_NONE) return 1;
  for (int64_t e = 0; e < row.count; e++) {
    const double value = row.value ? fabsf(row.value[e]) : 1;

    if (scaling == COTERIE_SCALE_MAX) size = PetscMax(size, value);
    else size += scaling == COTERIE_SCALE_LENGTH ? value * value : value;
  }
  if (size == 0) return 0;
  return 1 / (scaling == COTERIE_SCALE_LENGTH ? sqrt(size) : size);
}

bool CoterieCountsAsDense(double nodes, double width, double nonzeros)
{
  return width <= NARROW_COLUMNS || nonzeros > FULL_SHARE * width * nodes;
}

PetscErrorCode CoterieFeaturesAreDense(CoterieGraph graph, const CoterieFeatures *features, bool *dense)
{
  int64_t nonzeros = 0;

  PetscFunctionBegin;
  COTERIE_PARALLEL_FOR((int64_t)CoterieFeatureValues(features, graph->n), reduction(+ : nonzeros))
  for (CoterieLocal i = 0; i < graph->n; i++) nonzeros += CoterieCountNonzeros(CoterieFeatureRow(features, i));
  PetscCall(CoterieAllreduce(graph->comm, &nonzeros, 1, MPI_INT64_T, MPI_SUM));
  *dense = CoterieCountsAsDense((double)graph->layout->N, features->width, (double)nonzeros);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FitLargest(CoterieScaling *scaling, CoterieGraph graph, const CoterieFeatures *features)
{
  double *const largest = scaling->factor;

  PetscFunctionBegin;
  for (CoterieLocal i = 0; i < graph->n; i++) {
    const CoterieRowValues row = CoterieFeatureRow(features, i);

    for (int64_t e = 0; e < row.count; e++) {
      const int64_t c = row.column ? row.column[e] : e;

      largest[c] = fmax(largest[c], fabsf(row.value[e]));
    }
  }
  PetscCall(CoterieAllreduce(graph->comm, largest, features->width, MPI_DOUBLE, MPI_MAX));
  for (int32_t c = 0; c < features->width; c++) scaling->factor[c] = largest[c] > 0 ? 1 / largest[c] : 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Each column's mean over the rows that are present or, given that as `about`, its variance. */
static PetscErrorCode FindMoment(CoterieGraph graph, const CoterieFeatures *features, const double about[],
                                 double moment[])
{
  int64_t rows = 0;

  PetscFunctionBegin;
  for (CoterieLocal i = 0; i < graph->n; i++) {
    const CoterieRowValues row = CoterieFeatureRow(features, i);

    rows += row.count > 0;
    for (int64_t c = 0, e = 0; c < features->width && row.count; c++) {
      const double x = e < row.count && (!row.column || row.column[e] == c) ? row.value[e++] : 0;

      moment[c] += about ? PetscSqr(x - about[c]) : x;
    }
  }
  PetscCall(CoterieAllreduce(graph->comm, &rows, 1, MPI_INT64_T, MPI_SUM));
  PetscCall(CoterieAllreduce(graph->comm, moment, features->width, MPI_DOUBLE, MPI_SUM));
  for (int32_t c = 0; c < features->width; c++) moment[c] /= (double)PetscMax(rows, 1);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FitStandard(CoterieScaling *scaling, CoterieGraph graph, const CoterieFeatures *features)
{
  PetscFunctionBegin;
  PetscCall(FindMoment(graph, features, NULL, scaling->shift));
  PetscCall(FindMoment(graph, features, scaling->shift, scaling->factor));
  for (int32_t c = 0; c < features->width; c++) {
    const double deviation = sqrt(scaling->factor[c]), size = fabs(scaling->shift[c]);

    /* A constant still tells the nodes that have a row from the rest, and a node's degree. */
    if (deviation > LEAST_VARIATION * size) scaling->factor[c] = 1 / deviation;
    else {
      scaling->factor[c] = size > 0 ? 1 / size : 0;
      scaling->shift[c] = 0;
    }
  }
  scaling->rows = COTERIE_SCALE_NONE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieScalingFitColumns(CoterieScaling *scaling, CoterieGraph graph, const CoterieFeatures *features)
{
  bool dense;

  PetscFunctionBegin;
  PetscCall(CoterieFeaturesAreDense(graph, features, &dense));
  PetscCall(CoterieScalingReserve(scaling, features->width));
  PetscCall((dense ? FitStandard : FitLargest)(scaling, graph, features));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Leaves in `shift` how many nodes have a value in each column, and in `factor` the sum of those values' magnitudes. */
static PetscErrorCode CountColumns(CoterieScaling *scaling, CoterieGraph graph, const CoterieFeatures *features)
{
  PetscFunctionBegin;
  for (CoterieLocal i = 0; i < graph->n; i++) {
    const CoterieRowValues row = CoterieFeatureRow(features, i);

    for (int64_t e = 0; e < row.count; e++) {
      const int64_t c = row.column ? row.column[e] : e;

      scaling->shift[c] += row.value[e] != 0;
      scaling->factor[c] += fabsf(row.value[e]);
    }
  }
  PetscCall(CoterieAllreduce(graph->comm, scaling->shift, features->width, MPI_DOUBLE, MPI_SUM));
  PetscCall(CoterieAllreduce(graph->comm, scaling->factor, features->width, MPI_DOUBLE, MPI_SUM));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieScalingFitForSvd(CoterieScaling *scaling, CoterieGraph graph, const CoterieFeatures *features,
                                       int rank)
{
  const double nodes = (double)graph->layout->N;
  double       nonzeros = 0, present = 0, largest = 0;

  PetscFunctionBegin;
  *scaling = (CoterieScaling){.rows = COTERIE_SCALE_LENGTH};
  PetscCall(CoterieScalingReserve(scaling, features->width));
  PetscCall(CountColumns(scaling, graph, features));
  for (int32_t c = 0; c < features->width; c++) nonzeros += scaling->shift[c];
  for (CoterieLocal i = 0; i < graph->n; i++) present += CoterieFeatureRow(features, i).count > 0;
  PetscCall(CoterieAllreduce(graph->comm, &present, 1, MPI_DOUBLE, MPI_SUM));
  const bool counts = nonzeros < COUNTS_SHARE * present * features->width;

  /* A column's mean value becomes 1 first, so that its unit does not matter. */
  for (int32_t c = 0; c < features->width; c++) {
    const double having = scaling->shift[c];

    scaling->factor[c] = counts && having > 0 ? (1 + log((1 + nodes) / (1 + having))) * having / scaling->factor[c] : 0;
    scaling->shift[c] = 0;
  }
  if (counts) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(FitStandard(scaling, graph, features));
  if (features->width <= rank) PetscFunctionReturn(PETSC_SUCCESS);

  /* The SVD must choose among the columns, and their variances may be all that says which matter, as after a PCA. They
     may also come from units. Dividing by the root of each deviation (Pareto scaling) allows for both. */
  for (int32_t c = 0; c < features->width; c++)
    largest = fmax(largest, scaling->factor[c] > 0 ? 1 / scaling->factor[c] : 0);
  for (int32_t c = 0; c < features->width && largest > 0; c++) scaling->factor[c] = sqrt(scaling->factor[c] / largest);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieScalingReserve(CoterieScaling *scaling, int64_t columns)
{
  return PetscCalloc2(columns, &scaling->shift, columns, &scaling->factor);
}

PetscErrorCode CoterieScalingClear(CoterieScaling *scaling)
{
  return PetscFree2(scaling->shift, scaling->factor);
}
