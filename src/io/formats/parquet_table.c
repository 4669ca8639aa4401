#include "io/formats/parquet_table.h"

#include "core/threads.h"

enum { ROUND_VALUES = 1 << 21 };

/* Rows of one file. */
typedef struct {
  int64_t file, first, count, firstInTable;
} Run;

PetscErrorCode CoterieParquetTableOpen(const CoterieInput *input, CoterieParquetTable *table)
{
  CoterieFault fault = {0};

  PetscFunctionBegin;
  *table = (CoterieParquetTable){.input = input};
  PetscCall(CoterieParquetOpen(&table->parquet, &fault));
  PetscCall(CoterieFaultShare(input->comm, &fault));
  PetscCheck(!fault.found, input->comm, COTERIE_ERR_INPUT, "%s: %s", input->name, fault.message);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieParquetTableClose(CoterieParquetTable *table)
{
  PetscCall(CoterieParquetClose(&table->parquet));
  return CoterieBufferClear(&table->runs);
}

/* Spark leaves parts without rows, which say nothing of what the columns hold. */
PetscErrorCode CoterieParquetTablePreview(CoterieParquetTable *table, CoterieText *names, CoterieText *cells,
                                          CoterieFault *fault)
{
  const CoteriePaths *paths = &table->input->paths;

  PetscFunctionBegin;
  for (int64_t f = 0; f < CoteriePathsCount(paths) && !CoterieTextCount(cells) && !fault->found; f++) {
    const char *path = table->place.path = CoteriePathsName(paths, f);

    PetscCall(CoterieTextClear(names));
    if (CoteriePathsSize(paths, f) == COTERIE_PIPE_SIZE || !table->input->seekable)
      CoterieFaultNote(fault, 0, "%s: Parquet is read from a plain file, and not from a pipe or compressed again",
                       path);
    else PetscCall(CoterieParquetPreview(table->parquet, path, COTERIE_SAMPLE_ROWS, names, cells, fault));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Each rank lists the row groups of some files. A group goes to the rank whose even share of all rows holds its
   middle. */
PetscErrorCode CoterieParquetTableShareOut(CoterieParquetTable *table)
{
  const CoterieInput *input = table->input;
  const int64_t       files = CoteriePathsCount(&input->paths);
  CoterieBuffer       rows = {0}, groups = {0};
  CoterieFault        fault = {0};
  CoterieExchange     exchange;
  int64_t             before = 0;

  PetscFunctionBegin;
  for (int64_t f = CoterieEvenStart(files, input->rank, input->size);
       f < CoterieEvenStart(files, input->rank + 1, input->size) && !fault.found; f++) {
    Run group = {.file = f};

    rows.size = 0;
    PetscCall(CoterieParquetListGroups(table->parquet, CoteriePathsName(&input->paths, f), &rows, &fault));
    for (int64_t g = 0; g < CoterieBufferCount(&rows, int64_t); g++, group.first += group.count) {
      before += group.count = PetscClipInterval(((int64_t *)rows.data)[g], 0, INT32_MAX);
      if (group.count) PetscCall(CoterieBufferPush(&groups, &group));
    }
  }
  PetscCall(CoteriePrefixSum(input->comm, before, &before, &table->rows));
  PetscCall(CoterieExchangeOpen(input->comm, &exchange));
  Run *group = groups.data;
  for (int64_t g = 0; g < CoterieBufferCount(&groups, Run); before += group[g++].count) {
    const double middle = (double)before + (double)group[g].count / 2;

    group[g].firstInTable = before;
    PetscCall(CoterieExchangePost(&exchange, (PetscMPIInt)(middle / (double)table->rows * input->size), &group[g]));
  }
  PetscCall(CoterieExchangeDeliver(&exchange, NULL));
  PetscCall(CoterieBufferAppend(&table->runs, exchange.inbox.data, exchange.inbox.size));
  PetscCall(CoterieExchangeClose(&exchange));
  PetscCall(CoterieBufferClear(&rows));
  PetscCall(CoterieBufferClear(&groups));
  PetscCall(CoterieFaultRaise(input->comm, &fault, COTERIE_ERR_INPUT));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void CoterieParquetTableRefuse(const CoterieParquetTable *table, int64_t row, const char what[], const char flaw[],
                               CoterieFault *fault)
{
  CoterieFaultNote(fault, table->place.inTable + row, "%s, row %" PRId64 ": %s is %s", table->place.path,
                   table->place.inFile + row + 1, what, flaw);
}

const char *CoterieParquetFlawOfId(CoterieString id)
{
  if (!id.length) return "empty";
  return id.length > COTERIE_LONGEST_ID   ? "longer than the limit of 64 KiB"
         : memchr(id.bytes, 0, id.length) ? "not text"
                                          : NULL;
}

static PetscErrorCode Take(void *context, const CoterieParquetRows *rows, CoterieFault *fault)
{
  CoterieParquetTable *table = context;
  char                 what[sizeof(table->columns->name) + 16];

  PetscFunctionBegin;
  PetscCall(table->take(table->context, rows, fault));
  if (rows->flaw) {
    snprintf(what, sizeof(what), "the value of '%s'", table->columns[rows->flawedColumn].name);
    CoterieMakePrintable(what);
    CoterieParquetTableRefuse(table, rows->count, what, rows->flaw, fault);
  }
  table->place.inFile += rows->count;
  table->place.inTable += rows->count;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Neighbouring groups of one file share a query, in which each thread decodes whole groups. */
static PetscErrorCode ReadSome(void *context, double *done, CoterieFault *fault)
{
  CoterieParquetTable *table = context;
  const Run           *runs = table->runs.data;
  const int64_t        count = CoterieBufferCount(&table->runs, Run);
  int64_t              width = 0;

  PetscFunctionBegin;
  *done = 1;
  if (table->nextRun == count) PetscFunctionReturn(PETSC_SUCCESS);
  for (int c = 0; c < table->columnCount; c++) width += PetscMax(table->columns[c].items, 1);
  Run run = runs[table->nextRun++];
  for (int groups = 1; table->nextRun < count && runs[table->nextRun].file == run.file &&
                       (run.count * width < ROUND_VALUES || groups % CoterieThreads());
       groups++)
    run.count += runs[table->nextRun++].count;
  table->place = (CoterieParquetPlace){CoteriePathsName(&table->input->paths, run.file), run.first, run.firstInTable};
  PetscCall(CoterieParquetRead(table->parquet, table->place.path, table->columnCount, table->columns, run.first,
                               run.count, Take, table, fault));
  *done = (double)table->nextRun / (double)count;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieParquetTableScan(CoterieParquetTable *table, int columnCount,
                                       const CoterieParquetColumn columns[], CoterieParquetTaker *take, void *context)
{
  bool uneven = !table->runs.size;

  PetscFunctionBegin;
  table->columnCount = columnCount;
  table->columns = columns;
  table->take = take;
  table->context = context;
  PetscCall(CoterieAny(table->input->comm, &uneven));
  PetscCall(CoterieRunRounds(table->input, uneven, ReadSome, table));
  PetscFunctionReturn(PETSC_SUCCESS);
}
