#include "io/hdf5/format.h"

#include <sys/stat.h>

static const struct {
  const char *format, *noun;
  int64_t     version;
} kinds[] = {[COTERIE_STORED_FOREIGN] = {"", "an HDF5 file from another program", 0},
             [COTERIE_STORED_GRAPH] = {"coterie-graph", "a graph", 1},
             [COTERIE_STORED_RESULT] = {"coterie-result", "a result", 1},
             [COTERIE_STORED_CHECKPOINT] = {"coterie-checkpoint", "a checkpoint", 1},
             [COTERIE_STORED_MODEL] = {"coterie-model", "a model", 1}};

static CoterieStoredKind KindOf(const CoterieH5Reader *file)
{
  char format[64];

  CoterieH5GetText(file, "/", "format", sizeof(format), format);
  for (size_t kind = COTERIE_STORED_GRAPH; kind < PETSC_STATIC_ARRAY_LENGTH(kinds); kind++) {
    if (!strcmp(format, kinds[kind].format)) return (CoterieStoredKind)kind;
  }
  return COTERIE_STORED_FOREIGN;
}

/* Looking into a pipe would eat its first bytes. A damaged HDF5 file counts as foreign, and opening it says more. */
static CoterieStoredKind Identify(const char path[])
{
  struct stat status;

  if (stat(path, &status) || !S_ISREG(status.st_mode)) return COTERIE_STORED_NOT_HDF5;
  CoterieH5Reader file = {.id = CoterieH5OpenAlone(path, H5F_ACC_RDONLY)};
  if (file.id < 0) return H5Fis_hdf5(path) > 0 ? COTERIE_STORED_FOREIGN : COTERIE_STORED_NOT_HDF5;
  const CoterieStoredKind kind = KindOf(&file);
  CoterieH5Close(&file);
  return kind;
}

PetscErrorCode CoterieStoredIdentify(MPI_Comm comm, const char path[], CoterieStoredKind *kind)
{
  PetscMPIInt rank;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  if (!rank) *kind = Identify(path);
  PetscCallMPI(MPI_Bcast(kind, sizeof(*kind), MPI_BYTE, 0, comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieStoredCreate(MPI_Comm comm, const char path[], CoterieStoredKind kind, bool replace,
                                   CoterieH5Writer *file)
{
  PetscFunctionBegin;
  PetscCall(CoterieH5Create(comm, path, replace, file));
  file->fixedStrings = kind != COTERIE_STORED_RESULT;
  PetscCall(CoterieH5SetText(file, "/", "format", kinds[kind].format));
  PetscCall(CoterieH5SetInteger(file, "/", "format_version", kinds[kind].version));
  PetscCall(CoterieH5SetText(file, "/", "coterie_version", COTERIE_VERSION));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieStoredOpen(MPI_Comm comm, const char path[], CoterieStoredKind kind, CoterieH5Reader *file)
{
  CoterieFault fault = {0};
  int64_t      version = 0;

  PetscFunctionBegin;
  PetscCall(CoterieH5Open(comm, path, file));
  const CoterieStoredKind found = KindOf(file);
  CoterieH5GetNumbers(file, "/", "format_version", H5T_NATIVE_INT64, 1, &version);
  if (found != kind) CoterieFaultNote(&fault, 0, "%s is %s, not %s", path, kinds[found].noun, kinds[kind].noun);
  if (version < 1) CoterieFaultNote(&fault, 0, "%s is damaged: it has no format_version", path);
  if (version > kinds[kind].version)
    CoterieFaultNote(&fault, 0, "%s has format version %" PRId64 ", which needs a later coterie than %s", path, version,
                     COTERIE_VERSION);
  if (fault.found) CoterieH5Close(file);
  PetscCall(CoterieFaultRaise(comm, &fault, COTERIE_ERR_INPUT));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieStoredWriteNodes(CoterieH5Writer *file, CoterieGraph graph)
{
  const hid_t type = graph->ids.kind == COTERIE_IDS_UNSIGNED ? H5T_NATIVE_UINT64 : H5T_NATIVE_INT64;
  int64_t    *positions = NULL;

  PetscFunctionBegin;
  if (graph->ids.kind == COTERIE_IDS_POSITIONS) {
    PetscCall(PetscMalloc1(graph->n, &positions));
    for (CoterieLocal i = 0; i < graph->n; i++) positions[i] = graph->layout->rstart + i;
  }
  if (graph->ids.kind == COTERIE_IDS_TEXT) PetscCall(CoterieH5WriteText(file, "nodes/id", &graph->ids.text));
  else
    PetscCall(CoterieH5WriteRows(file, "nodes/id", type, type, graph->n, 0, positions ? positions : graph->ids.number));
  PetscCall(PetscFree(positions));
  if (graph->hasNames) PetscCall(CoterieH5WriteText(file, "nodes/name", &graph->names));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadIds(const CoterieH5Reader *file, int64_t nodes, int64_t start, int64_t count, CoterieIds *ids)
{
  CoterieH5Shape shape;

  PetscFunctionBegin;
  *ids = (CoterieIds){.kind = COTERIE_IDS_TEXT};
  if (CoterieH5IsGroup(file, "nodes/id")) {
    PetscCall(CoterieH5Expect(file, "nodes/id/offset", nodes + 1, 0));
    PetscCall(CoterieH5ReadText(file, "nodes/id", start, count, &ids->text));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(CoterieH5Expect(file, "nodes/id", nodes, 0));
  PetscCall(CoterieH5GetShape(file, "nodes/id", &shape));
  ids->kind = shape.isUnsigned ? COTERIE_IDS_UNSIGNED : COTERIE_IDS_SIGNED;
  PetscCall(PetscMalloc1(count, &ids->number));
  PetscCall(CoterieH5ReadRows(file, "nodes/id", shape.isUnsigned ? H5T_NATIVE_UINT64 : H5T_NATIVE_INT64, start, count,
                              ids->number));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool Precedes(const CoterieIds *first, int64_t i, const CoterieIds *second, int64_t j)
{
  if (first->kind == COTERIE_IDS_TEXT)
    return CoterieStringCompare(CoterieTextGet(&first->text, i), CoterieTextGet(&second->text, j)) < 0;
  if (first->kind == COTERIE_IDS_UNSIGNED) return (uint64_t)first->number[i] < (uint64_t)second->number[j];
  return first->number[i] < second->number[j];
}

PetscErrorCode CoterieStoredReadNodes(const CoterieH5Reader *file, PetscLayout layout, CoterieIds *ids, bool *hasNames,
                                      CoterieText *names)
{
  const bool hasNext = layout->n && layout->rend < layout->N;
  CoterieIds next;

  PetscFunctionBegin;
  PetscCall(ReadIds(file, layout->N, layout->rstart, layout->n, ids));
  PetscCall(ReadIds(file, layout->N, layout->rend, hasNext, &next));
  bool unordered = hasNext && !Precedes(ids, layout->n - 1, &next, 0);
  PetscCall(CoterieIdsClear(&next));
  for (PetscInt i = 1; i < layout->n; i++) unordered |= !Precedes(ids, i - 1, ids, i);
  PetscCall(CoterieAny(file->comm, &unordered));
  PetscCheck(!unordered, file->comm, COTERIE_ERR_INPUT, "%s: /nodes/id is damaged: the ids do not increase",
             file->path);
  *hasNames = CoterieH5Has(file, "nodes/name");
  if (*hasNames) PetscCall(CoterieH5ReadText(file, "nodes/name", layout->rstart, layout->n, names));
  PetscFunctionReturn(PETSC_SUCCESS);
}
