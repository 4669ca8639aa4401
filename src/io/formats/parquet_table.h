/* A table in Parquet, as one file or a folder of parts, whose row groups are shared out among the ranks. Functions are
   collective unless they say otherwise. */
#pragma once

#include "io/formats/reading.h"
#include "io/parquet/parquet.h"

/* Where the rows in hand come from. */
typedef struct {
  const char *path;
  int64_t     inFile, inTable; /* the numbers of the first, from 0 */
} CoterieParquetPlace;

typedef struct {
  const CoterieInput *input;
  CoterieParquet      parquet;
  CoterieParquetPlace place;
  int64_t             rows; /* of all files, once they are shared out */
  CoterieBuffer       runs; /* this rank's */
  int64_t             nextRun;

  /* Of the scan. */
  int                         columnCount;
  const CoterieParquetColumn *columns;
  CoterieParquetTaker        *take;
  void                       *context;
} CoterieParquetTable;

/* Close it also on failure. */
PetscErrorCode CoterieParquetTableOpen(const CoterieInput *input, CoterieParquetTable *table);
PetscErrorCode CoterieParquetTableClose(CoterieParquetTable *table);

/* Not collective. As CoterieParquetPreview(), for the first part that has rows, whose path goes to `place`. */
PetscErrorCode CoterieParquetTablePreview(CoterieParquetTable *table, CoterieText *names, CoterieText *cells,
                                          CoterieFault *fault);

PetscErrorCode CoterieParquetTableShareOut(CoterieParquetTable *table);

/* Passes this rank's rows to `take`, and flushes the input's sink in between. */
PetscErrorCode CoterieParquetTableScan(CoterieParquetTable *table, int columnCount,
                                       const CoterieParquetColumn columns[], CoterieParquetTaker *take, void *context);

/* Not collective. Notes bad input in row `row` of those in hand, counted from 0. */
void CoterieParquetTableRefuse(const CoterieParquetTable *table, int64_t row, const char what[], const char flaw[],
                               CoterieFault *fault);

/* Not collective. What is wrong with an id, such as "empty"; or NULL. */
const char *CoterieParquetFlawOfId(CoterieString id);
