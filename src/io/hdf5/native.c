/* The native graph: the rows as the library holds them, so that any number of ranks loads its slice with no parsing
   and no sorting. */
#include "io/hdf5/format.h"

#include "core/monitor.h"

enum { ENTRIES_AT_ONCE = 1 << 18, ENTRIES_BETWEEN_REPORTS = 1 << 26, NODE_COST = 4 };

static PetscErrorCode WriteNeighbors(CoterieH5Writer *file, CoterieGraph graph)
{
  const int64_t entries = graph->offset[graph->n];
  const hid_t   stored = graph->layout->N <= INT32_MAX ? H5T_NATIVE_INT32 : H5T_NATIVE_INT64;
  int64_t       before, total;
  PetscInt     *batch;

  PetscFunctionBegin;
  PetscCall(CoteriePrefixSum(graph->comm, entries, &before, &total));
  PetscCall(PetscMalloc1(PetscMin(entries, ENTRIES_AT_ONCE), &batch));
  PetscCall(CoterieH5DatasetBegin(file, "graph/neighbor", stored, total, 0));
  for (int64_t done = 0; done < entries; done += ENTRIES_AT_ONCE) {
    const int64_t count = PetscMin(entries - done, ENTRIES_AT_ONCE);

    CoterieProgress("write", (double)done / (double)entries, "%s", file->output.path);
    for (int64_t i = 0; i < count; i++) batch[i] = CoterieGraphPosition(graph, graph->neighbor[done + i]);
    CoterieH5DatasetPut(file, &(CoterieH5Block){COTERIE_H5_PETSC_INT, {before + done, 0}, {count, 1}, batch});
  }
  PetscCall(PetscFree(batch));
  PetscCall(CoterieH5DatasetEnd(file));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieNativeWrite(CoterieGraph graph, const char path[], bool replace)
{
  const hid_t     real = H5T_NATIVE_DOUBLE;
  CoterieH5Writer file;
  uint64_t        checksum;

  PetscFunctionBegin;
  PetscCall(CoterieGraphGetChecksum(graph, &checksum));
  PetscCall(CoterieStoredCreate(graph->comm, path, COTERIE_STORED_GRAPH, replace, &file));
  PetscCall(CoterieH5SetInteger(&file, "/", "nodes", graph->layout->N));
  PetscCall(CoterieH5SetInteger(&file, "/", "edges", graph->edges));
  PetscCall(CoterieH5SetChecksum(&file, "/", "checksum", checksum));
  PetscCall(CoterieStoredWriteNodes(&file, graph));
  PetscCall(CoterieH5WriteOffsets(&file, "graph/offset", graph->n, graph->offset + 1));
  PetscCall(WriteNeighbors(&file, graph));
  if (graph->weighted)
    PetscCall(CoterieH5WriteRows(&file, "graph/weight", real, real, graph->offset[graph->n], 0, graph->weight));
  if (graph->hasLoops) PetscCall(CoterieH5WriteRows(&file, "graph/loop", real, real, graph->n, 0, graph->loop));
  PetscCall(CoterieH5Commit(&file));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CountRows(const CoterieH5Reader *file, const char name[], bool required, int64_t *rows)
{
  CoterieH5Shape shape = {0};

  PetscFunctionBegin;
  if (required || CoterieH5Has(file, name)) PetscCall(CoterieH5GetShape(file, name, &shape));
  PetscCheck(!shape.width, file->comm, COTERIE_ERR_INPUT, "%s: /%s is not a list", file->path, name);
  *rows = shape.rows;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Measure(const CoterieH5Reader *file, CoterieNativeSize *size)
{
  PetscFunctionBegin;
  PetscCall(CountRows(file, "graph/offset", true, &size->nodes));
  PetscCheck(size->nodes-- > 1, file->comm, COTERIE_ERR_INPUT, "%s: the graph has no nodes", file->path);
  PetscCall(CountRows(file, "graph/neighbor", true, &size->entries));
  PetscCall(CountRows(file, "nodes/id/bytes", false, &size->idBytes));
  PetscCall(CountRows(file, "nodes/name/bytes", false, &size->nameBytes));
  size->weighted = CoterieH5Has(file, "graph/weight");
  size->hasLoops = CoterieH5Has(file, "graph/loop");
  if (size->weighted) PetscCall(CoterieH5Expect(file, "graph/weight", size->entries, 0));
  if (size->hasLoops) PetscCall(CoterieH5Expect(file, "graph/loop", size->nodes, 0));
  size->edges = size->entries / 2;
  CoterieH5GetNumbers(file, "/", "edges", H5T_NATIVE_INT64, 1, &size->edges);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieNativeMeasure(MPI_Comm comm, const char path[], CoterieNativeSize *size)
{
  CoterieH5Reader file;

  PetscFunctionBegin;
  PetscCall(CoterieStoredOpen(comm, path, COTERIE_STORED_GRAPH, &file));
  PetscCall(Measure(&file, size));
  CoterieH5Close(&file);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Reads an even share of the offsets, to find the share that evens out the edges. */
static PetscErrorCode Balance(const CoterieH5Reader *file, const CoterieNativeSize *size, PetscLayout *balanced)
{
  PetscLayout even;
  int64_t     start, count, first, *offset;

  PetscFunctionBegin;
  CoterieH5EvenSlice(file, size->nodes, &start, &count);
  PetscCall(CoterieLayoutCreate(file->comm, count, &even));
  PetscCall(CoterieH5ReadOffsets(file, "graph/offset", size->entries, start, count, &first, &offset));
  PetscCall(CoterieLayoutBalance(even, offset, NODE_COST, balanced));
  PetscCall(PetscFree(offset));
  PetscCall(PetscLayoutDestroy(&even));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadEntries(const CoterieH5Reader *file, const char name[], hid_t type, int64_t first,
                                  int64_t entries, void *values)
{
  const size_t itemSize = H5Tget_size(type);
  int64_t      most = entries;

  PetscFunctionBegin;
  PetscCall(CoterieAllreduce(file->comm, &most, 1, MPI_INT64_T, MPI_MAX));
  for (int64_t done = 0; done < most; done += ENTRIES_BETWEEN_REPORTS) {
    const int64_t count = PetscClipInterval(entries - done, 0, ENTRIES_BETWEEN_REPORTS);

    CoterieProgress("read", (double)done / (double)most, "%s", file->path);
    PetscCall(CoterieStopCheck(file->comm));
    PetscCall(
        CoterieH5ReadRows(file, name, type, first + done, count, count ? (char *)values + done * itemSize : NULL));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadRows(const CoterieH5Reader *file, const CoterieNativeSize *size, PetscLayout layout,
                               bool ignoreWeights, CoterieRows *rows)
{
  int64_t first;

  PetscFunctionBegin;
  *rows = (CoterieRows){.n = (CoterieLocal)layout->n};
  PetscCall(CoterieH5ReadOffsets(file, "graph/offset", size->entries, layout->rstart, rows->n, &first, &rows->offset));
  const int64_t entries = rows->offset[rows->n];
  PetscCall(PetscMalloc1(entries, &rows->column));
  PetscCall(ReadEntries(file, "graph/neighbor", COTERIE_H5_PETSC_INT, first, entries, rows->column));
  if (size->weighted && !ignoreWeights) {
    PetscCall(PetscMalloc1(entries, &rows->weight));
    PetscCall(ReadEntries(file, "graph/weight", H5T_NATIVE_DOUBLE, first, entries, rows->weight));
  }
  if (size->hasLoops) {
    PetscCall(PetscMalloc1(rows->n, &rows->loop));
    PetscCall(CoterieH5ReadRows(file, "graph/loop", H5T_NATIVE_DOUBLE, layout->rstart, rows->n, rows->loop));
    for (CoterieLocal i = 0; i < rows->n && ignoreWeights; i++) rows->loop[i] = rows->loop[i] > 0;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A file that another program wrote may go without a checksum. */
static PetscErrorCode VerifyChecksum(const CoterieH5Reader *file, CoterieGraph graph)
{
  char     stored[32];
  uint64_t checksum;

  PetscFunctionBegin;
  if (!CoterieH5GetText(file, "/", "checksum", sizeof(stored), stored)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(CoterieGraphGetChecksum(graph, &checksum));
  PetscCheck(strtoull(stored, NULL, 16) == checksum, file->comm, COTERIE_ERR_INPUT,
             "%s is damaged: its edges do not match its checksum", file->path);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieNativeRead(MPI_Comm comm, const char path[], bool ignoreWeights, CoterieGraph *graph)
{
  CoterieH5Reader   file;
  CoterieNativeSize size;
  CoterieRows       rows;
  PetscLayout       layout;

  PetscFunctionBegin;
  PetscCall(CoterieStoredOpen(comm, path, COTERIE_STORED_GRAPH, &file));
  PetscCall(Measure(&file, &size));
  PetscCall(Balance(&file, &size, &layout));
  PetscCall(ReadRows(&file, &size, layout, ignoreWeights, &rows));
  PetscCall(CoterieRowsCheck(comm, &rows, path));
  PetscCall(CoterieGraphCreateFromRows(comm, &rows, graph));
  if (!ignoreWeights || !(size.weighted || size.hasLoops)) PetscCall(VerifyChecksum(&file, *graph));
  PetscCall(CoterieStoredReadNodes(&file, layout, &(*graph)->ids, &(*graph)->hasNames, &(*graph)->names));
  PetscCall(PetscLayoutDestroy(&layout));
  CoterieH5Close(&file);
  PetscFunctionReturn(PETSC_SUCCESS);
}
