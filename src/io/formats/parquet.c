/* An edge list in Parquet: one file, or a folder of parts. Its columns are chosen as those of a text table are, and its
   row groups are shared out by their rows. */
#include "io/parquet/parquet.h"

#include "io/formats/edgetable.h"
#include "io/formats/format.h"

enum { ROUND_ROWS = 1 << 20, LONGEST_NAME = 256 };

/* Rows of one file. */
typedef struct {
  int64_t file, first, count;
} Run;

typedef struct {
  CoterieEdgeLayout layout;
  char              column[3][LONGEST_NAME];
} Schema;

typedef struct {
  Schema          schema;
  CoterieReading *reading;
  CoterieParquet  parquet;
  CoterieBuffer   runs; /* this rank's */
  int64_t         next, row;
  const char     *path;
} Table;

static bool IsMarked(CoterieString head)
{
  return head.length > 4 && !memcmp(head.bytes, "PAR1", 4) && memchr(head.bytes, 0, head.length);
}

static PetscErrorCode ChooseColumns(Table *table, const CoterieText *names, const CoterieText *cells,
                                    CoterieFault *fault)
{
  CoterieEdgeLayout *layout = &table->schema.layout;
  CoterieFault       refusal = {0};

  PetscFunctionBegin;
  PetscCall(CoterieEdgeTableFindLayout(table->reading, CoterieTextCount(names), names, cells, layout, &refusal));
  if (refusal.found) CoterieFaultNote(fault, 0, "%s: %s", table->path, refusal.message);
  const int chosen[] = {layout->source, layout->target, layout->weight};
  for (int c = 0; c < 3 && !refusal.found && chosen[c] >= 0; c++)
    snprintf(table->schema.column[c], LONGEST_NAME, "%.*s", COTERIE_STRING(CoterieTextGet(names, chosen[c])));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* On rank 0. Spark leaves parts without rows, which say nothing of what the columns hold. */
static PetscErrorCode FindSchema(Table *table, CoterieFault *fault)
{
  const CoteriePaths *paths = &table->reading->input.paths;
  CoterieText         names = {0}, cells = {0};

  PetscFunctionBegin;
  for (int64_t f = 0; f < CoteriePathsCount(paths) && !CoterieTextCount(&cells) && !fault->found; f++) {
    PetscCall(CoterieTextClear(&names));
    table->path = CoteriePathsName(paths, f);
    if (CoteriePathsSize(paths, f) == COTERIE_PIPE_SIZE || !table->reading->input.seekable)
      CoterieFaultNote(fault, 0, "%s: Parquet is read from a plain file, and not from a pipe or compressed again",
                       table->path);
    else PetscCall(CoterieParquetPreview(table->parquet, table->path, COTERIE_SAMPLE_ROWS, &names, &cells, fault));
  }
  if (!fault->found) PetscCall(ChooseColumns(table, &names, &cells, fault));
  PetscCall(CoterieTextClear(&names));
  PetscCall(CoterieTextClear(&cells));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Each rank lists the row groups of some files. A group goes to the rank whose even share of all rows holds its
   middle. */
static PetscErrorCode ShareOut(Table *table, CoterieFault *fault)
{
  const CoterieInput *input = &table->reading->input;
  const int64_t       files = CoteriePathsCount(&input->paths);
  CoterieBuffer       rows = {0}, groups = {0};
  CoterieExchange     exchange;
  int64_t             before = 0, total;

  PetscFunctionBegin;
  for (int64_t f = CoterieEvenStart(files, input->rank, input->size);
       f < CoterieEvenStart(files, input->rank + 1, input->size) && !fault->found; f++) {
    Run group = {.file = f};

    rows.size = 0;
    PetscCall(CoterieParquetListGroups(table->parquet, CoteriePathsName(&input->paths, f), &rows, fault));
    for (int64_t g = 0; g < CoterieBufferCount(&rows, int64_t); g++, group.first += group.count) {
      before += group.count = PetscClipInterval(((int64_t *)rows.data)[g], 0, INT32_MAX);
      if (group.count) PetscCall(CoterieBufferPush(&groups, &group));
    }
  }
  PetscCall(CoteriePrefixSum(input->comm, before, &before, &total));
  PetscCall(CoterieExchangeOpen(input->comm, &exchange));
  const Run *group = groups.data;
  for (int64_t g = 0; g < CoterieBufferCount(&groups, Run); before += group[g++].count)
    PetscCall(CoterieExchangePost(
        &exchange, (PetscMPIInt)(((double)before + (double)group[g].count / 2) / (double)total * input->size),
        &group[g]));
  PetscCall(CoterieExchangeDeliver(&exchange, NULL));
  PetscCall(CoterieBufferAppend(&table->runs, exchange.inbox.data, exchange.inbox.size));
  PetscCall(CoterieExchangeClose(&exchange));
  PetscCall(CoterieBufferClear(&rows));
  PetscCall(CoterieBufferClear(&groups));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static const char *FlawOfId(CoterieString id)
{
  if (!id.length) return "empty";
  return id.length > COTERIE_LONGEST_ID   ? "longer than the limit of 64 KiB"
         : memchr(id.bytes, 0, id.length) ? "not text"
                                          : NULL;
}

static PetscErrorCode TakeEdges(void *context, const CoterieParquetEdges *edges, CoterieFault *fault)
{
  Table          *table = context;
  CoterieBuilder *builder = &table->reading->builder;
  const char     *flaw = NULL, *what = "an id";
  int64_t         r = 0;

  PetscFunctionBegin;
  for (; r < edges->count && !flaw; r++) {
    if (edges->numbers[0]) PetscCall(CoterieBuilderAddEdge(builder, edges->numbers[0][r], edges->numbers[1][r]));
    else {
      const CoterieString from = CoterieTextGet(&edges->text[0], r), to = CoterieTextGet(&edges->text[1], r);

      if ((flaw = FlawOfId(from)) || (flaw = FlawOfId(to))) continue;
      PetscCall(CoterieBuilderAddTextEdge(builder, from, to));
    }
    if (!edges->weights) continue;
    if ((flaw = CoterieWeightFlaw(edges->weights[r], builder->kind.isSigned))) what = "the weight";
    else PetscCall(CoterieBuilderSetWeight(builder, edges->weights[r] + 0.0));
  }
  if (flaw)
    CoterieFaultNote(fault, table->row, "%s, row %" PRId64 ": %s is %s", table->path, table->row + r, what, flaw);
  else if (edges->firstGap >= 0)
    CoterieFaultNote(fault, table->row, "%s, row %" PRId64 ": an id or the weight is missing", table->path,
                     table->row + edges->firstGap + 1);
  table->row += edges->count;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Neighbouring groups of one file share a query. */
static PetscErrorCode ReadSome(void *context, double *done, CoterieFault *fault)
{
  Table            *table = context;
  const Schema     *schema = &table->schema;
  const Run        *runs = table->runs.data;
  const int64_t     count = CoterieBufferCount(&table->runs, Run);
  const char *const columns[] = {schema->column[0], schema->column[1], schema->column[2][0] ? schema->column[2] : NULL};

  PetscFunctionBegin;
  *done = 1;
  if (table->next == count) PetscFunctionReturn(PETSC_SUCCESS);
  Run run = runs[table->next++];
  for (; table->next < count && runs[table->next].file == run.file && run.count < ROUND_ROWS; table->next++)
    run.count += runs[table->next].count;
  table->path = CoteriePathsName(&table->reading->input.paths, run.file);
  table->row = run.first;
  PetscCall(
      CoterieParquetReadEdges(table->parquet, table->path, columns, run.first, run.count, TakeEdges, table, fault));
  *done = (double)table->next / (double)count;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Read(Table *table)
{
  CoterieReading *reading = table->reading;
  CoterieFault    fault = {0};

  PetscFunctionBegin;
  PetscCall(CoterieParquetOpen(&table->parquet, &fault));
  PetscCall(CoterieFaultShare(reading->comm, &fault));
  PetscCheck(!fault.found, reading->comm, COTERIE_ERR_INPUT, "%s: %s", reading->input.name, fault.message);
  if (!reading->input.rank) PetscCall(FindSchema(table, &fault));
  PetscCall(CoterieFaultRaise(reading->comm, &fault, COTERIE_ERR_INPUT));
  PetscCallMPI(MPI_Bcast(&table->schema, sizeof(Schema), MPI_BYTE, 0, reading->comm));
  PetscCall(CoterieEdgeLayoutAdopt(&table->schema.layout, reading));
  PetscCall(ShareOut(table, &fault));
  PetscCall(CoterieFaultRaise(reading->comm, &fault, COTERIE_ERR_INPUT));
  bool uneven = !table->runs.size;
  PetscCall(CoterieAny(reading->comm, &uneven));
  PetscCall(CoterieReadingRunRounds(reading, uneven, ReadSome, table));
  PetscCall(CoterieReadingRefuseEmpty(reading));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadGraphFile(CoterieReading *reading)
{
  Table table = {.reading = reading};

  PetscFunctionBegin;
  const PetscErrorCode outcome = Read(&table);
  PetscCall(CoterieParquetClose(&table.parquet));
  PetscCall(CoterieBufferClear(&table.runs));
  PetscCall(outcome);
  PetscFunctionReturn(PETSC_SUCCESS);
}

const CoterieFormat CoterieParquetFormat = {.name = "parquet",
                                            .title = "Parquet",
                                            .extensions = "parquet|pq",
                                            .options = "bipartite|columns",
                                            .hasShards = true,
                                            .isMarked = IsMarked,
                                            .read = ReadGraphFile,
                                            .finish = CoterieEdgeLayoutSettleDoubts};
