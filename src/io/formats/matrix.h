/* Matrices in files. Their readers hand entries to a sink, which makes a graph or features of them. */
#pragma once

#include "io/formats/format.h"

typedef struct {
  int64_t rows, columns, entries;
  int     base;      /* the number that the format gives its first row */
  bool    symmetric; /* only one triangle is listed */
  bool    pattern;   /* there are no values */
  bool    dense;     /* zeros are listed too, and are not passed on */
} CoterieMatrixShape;

typedef struct {
  void              *context;
  bool               ignoresValues, takesNegatives;
  bool               onlyShape; /* the reader may stop after `begin` */
  CoterieMatrixShape shape;     /* set by the reader before it calls `begin` */

  /* Collective. */
  PetscErrorCode (*begin)(void *context, const CoterieMatrixShape *shape);

  /* Not collective. Rows and columns count from 0. `value` is NULL for a pattern, or when values are ignored. */
  PetscErrorCode (*entry)(void *context, int64_t row, int64_t column, const double *value);
} CoterieMatrixSink;

/* What is wrong with a value, such as "negative"; or NULL. */
static inline const char *CoterieMatrixFlaw(const CoterieMatrixSink *sink, double value)
{
  if (sink->ignoresValues) return NULL;
  return isfinite(value) ? CoterieWeightFlaw(value, sink->takesNegatives) : "not a finite number";
}

/* A matrix in compressed rows, of which any rank can read any run of an array. */
typedef enum { COTERIE_ROW_LENGTHS, COTERIE_COLUMNS, COTERIE_VALUES } CoterieCsrArray;
typedef struct {
  void *context;
  bool  transposed; /* compressed columns */
  bool  inOrder;    /* rank 0 alone can read, and only forwards */

  /* Collective; a rank may read nothing. Values are doubles, and the others int64_t. */
  PetscErrorCode (*read)(void *context, CoterieCsrArray array, int64_t start, int64_t count, void *items,
                         CoterieFault *fault);
} CoterieCsrSource;

/* All are collective. */
PetscErrorCode CoterieCsrScan(const CoterieInput *input, const CoterieCsrSource *source, CoterieMatrixSink *sink);
PetscErrorCode CoterieMarketScan(CoterieInput *input, CoterieMatrixSink *sink);

/* A sink that adds edges to the builder. Once it is fed, declare the nodes with CoterieMatrixFinishGraph(). */
CoterieMatrixSink CoterieMatrixGraphSink(CoterieReading *reading);
PetscErrorCode    CoterieMatrixFinishGraph(CoterieReading *reading, const CoterieMatrixShape *shape);
