/* Weights, their gradient, and Adam (Kingma and Ba 2015). */
#pragma once

#include "nn/archive.h"
#include "nn/dropout.h"
#include "nn/matrix.h"

/* A replicated parameter is small. Its gradient is summed over the ranks on the host, so it is updated there too, and
   then uploaded. A distributed one has a row for each own node, and stays with its processor. */
typedef struct {
  const char       *name;
  CoterieSpread     spread;
  CoterieProcessor *processor;
  int64_t           rows;
  int               columns, width; /* without and with padding */
  float             decay;          /* the update adds decay times the value to the gradient */
  CoterieBlock      value, mean, square;

  /* A replicated parameter's gradient is in gradient.host. That of a distributed one has the rows of the nodes that the
     step touched, and is worked out a tile at a time as the update takes it; it lasts until the network's next pass. */
  CoterieBlock   gradient;
  CoteriePending rowGradient;
  CoterieNodes   touched;
} CoterieParameter;

/* Not collective. All zeros. The values have room for `ghosts` more rows. Whoever changes value.host uploads it. */
PetscErrorCode CoterieParameterOpen(CoterieProcessor *processor, const char name[], CoterieSpread spread, int64_t rows,
                                    int64_t ghosts, int columns, CoterieParameter *parameter);
PetscErrorCode CoterieParameterUpload(const CoterieParameter *parameter);
PetscErrorCode CoterieParameterClose(CoterieParameter *parameter);

/* Not collective. Uniform in [-bound, bound), keyed by each row's number, which starts at `firstRow`. */
void CoterieRandomRow(int columns, uint64_t seed, int64_t row, double bound, float x[]);
void CoterieRandomFill(int64_t rows, int columns, int width, uint64_t seed, int64_t firstRow, double bound, float x[]);

/* For a sweep that sums a replicated parameter's gradient. */
static inline CoterieTotal CoterieParameterTotal(const CoterieParameter *parameter)
{
  return (CoterieTotal){parameter->rows * parameter->width, .floats = parameter->gradient.host};
}

/* Not collective. Step 0 forgets the moments. Rows that were not touched keep their values and moments. */
PetscErrorCode CoterieParameterUpdate(CoterieParameter *parameter, double rate, int64_t step);

/* Collective. Values and moments. */
PetscErrorCode CoterieParameterArchive(CoterieParameter *parameter, CoterieArchive *archive);
