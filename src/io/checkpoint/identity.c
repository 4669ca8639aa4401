/* Whether a checkpoint belongs to this run. Files count by their contents, so they may move between runs. */
#include "io/checkpoint/parts.h"

#include <xxhash.h>

typedef enum { GRAPH, OPTIONS, INPUTS, ASPECTS } Aspect;

static const char *const aspectNames[ASPECTS] = {"graph", "options", "inputs"};

static PetscErrorCode DescribeGraph(CoterieGraph graph, CoterieBuffer *text)
{
  char     line[128];
  uint64_t checksum;

  PetscFunctionBegin;
  PetscCall(CoterieGraphGetChecksum(graph, &checksum));
  snprintf(line, sizeof(line), "%" PetscInt_FMT " nodes, %" PRId64 " edges, checksum %016" PRIx64, graph->layout->N,
           graph->edges, checksum);
  PetscCall(CoterieBufferAppend(text, line, strlen(line)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Numbers are printed afresh, so that 1 and 1.0 agree. */
static PetscErrorCode DescribeOptions(CoterieDetector detector, CoterieBuffer *text)
{
  const CoterieOptions *options = &detector->options;

  PetscFunctionBegin;
  PetscCall(CoterieBufferAppend(text, detector->method->name, strlen(detector->method->name)));
  for (int i = 0; i < options->count; i++) {
    const CoterieOption *option = options->settings[i].option;
    const char          *value = CoterieOptionText(options, option->name);
    char                 number[32];

    if (!value) continue;
    if (option->kind == COTERIE_INPUT_FILE || option->kind == COTERIE_OUTPUT_FILE) value = "FILE";
    if (option->kind == COTERIE_INTEGER)
      snprintf(number, sizeof(number), "%" PRId64, CoterieOptionInteger(options, option->name));
    if (option->kind == COTERIE_REAL)
      snprintf(number, sizeof(number), "%.15g", CoterieOptionReal(options, option->name));
    if (option->kind == COTERIE_INTEGER || option->kind == COTERIE_REAL) value = number;
    const char *pieces[] = {" ", CoterieOptionDashes(option->name), option->name, value[0] ? " " : "", value};
    for (size_t p = 0; p < PETSC_STATIC_ARRAY_LENGTH(pieces); p++)
      PetscCall(CoterieBufferAppend(text, pieces[p], strlen(pieces[p])));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static uint64_t HashInteger(int64_t value, uint64_t hash)
{
  return XXH3_64bits_withSeed(&value, sizeof(value), hash);
}

static uint64_t HashFeatureRow(const CoterieFeatures *features, CoterieLocal node, uint64_t hash)
{
  const int64_t start = features->sparse ? features->offset[node] : (int64_t)node * features->width;
  const int64_t count = features->sparse ? features->offset[node + 1] - start : features->width;

  if (!count) return hash;
  if (features->sparse) hash = XXH3_64bits_withSeed(features->column + start, count * sizeof(int32_t), hash);
  return XXH3_64bits_withSeed(features->value + start, count * sizeof(float), hash);
}

static uint64_t HashNodeInputs(CoterieDetector detector, CoterieGraph graph, CoterieLocal node)
{
  const CoterieCover   *seeds = &detector->seeds;
  const CoterieEarlier *earlier = &detector->earlier;
  const uint64_t        position = (uint64_t)graph->layout->rstart + (uint64_t)node;
  uint64_t              hash = position;

  if (detector->features.width) hash = HashFeatureRow(&detector->features, node, hash);
  for (int64_t e = seeds->offset ? seeds->offset[node] : 0; seeds->offset && e < seeds->offset[node + 1]; e++)
    hash = HashInteger(seeds->community[e], hash);
  if (earlier->present) hash = HashInteger(earlier->community[node], hash);
  return hash - position;
}

static PetscErrorCode DescribeInputs(CoterieDetector detector, CoterieGraph graph, CoterieBuffer *text)
{
  uint64_t hash = 0;
  char     digits[17];

  PetscFunctionBegin;
  for (CoterieLocal i = 0; i < graph->n; i++) hash += HashNodeInputs(detector, graph, i);
  PetscCall(CoterieAllreduce(graph->comm, &hash, 1, MPI_UINT64_T, MPI_SUM));
  for (int i = 0; i < CoterieBundleCount(&detector->model); i++) {
    const CoterieArray *array = CoterieBundleAt(&detector->model, i);

    if (array->spread == COTERIE_REPLICATED) hash += XXH3_64bits(array->values.data, array->values.size);
  }
  snprintf(digits, sizeof(digits), "%016" PRIx64, hash);
  PetscCall(CoterieBufferAppend(text, digits, strlen(digits)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieIdentityRecord(CoterieBundle *identities, int run, CoterieDetector detector, CoterieGraph graph)
{
  CoterieBuffer text[ASPECTS] = {0};

  PetscFunctionBegin;
  PetscCall(DescribeGraph(graph, &text[GRAPH]));
  PetscCall(DescribeOptions(detector, &text[OPTIONS]));
  PetscCall(DescribeInputs(detector, graph, &text[INPUTS]));
  for (Aspect a = 0; a < ASPECTS; a++) {
    PetscCall(CoterieBundleAppend(identities, CoterieArrayNameFormat("run%d/%s", run, aspectNames[a]).text,
                                  COTERIE_UINT8, COTERIE_REPLICATED, (int64_t)text[a].size, 0, text[a].data));
    PetscCall(CoterieBufferClear(&text[a]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The start of the option in which two descriptions first differ. */
static size_t FirstDifference(CoterieString a, CoterieString b)
{
  size_t start = 0;

  for (size_t i = 0; i + 1 < PetscMin(a.length, b.length) && a.bytes[i] == b.bytes[i]; i++) {
    if (a.bytes[i] == ' ' && a.bytes[i + 1] == '-') start = i + 1;
  }
  return start;
}

PetscErrorCode CoterieIdentityCheck(MPI_Comm comm, const CoterieBundle *identities, const CoterieBundle *stored,
                                    int run, const char path[])
{
  PetscFunctionBegin;
  for (Aspect a = 0; a < ASPECTS; a++) {
    const CoterieArrayName name = CoterieArrayNameFormat("run%d/%s", run, aspectNames[a]);
    const CoterieArray    *now = CoterieBundleFind(identities, name.text), *then = CoterieBundleFind(stored, name.text);

    PetscCheck(then && then->values.size && then->spread == COTERIE_REPLICATED, comm, COTERIE_ERR_INPUT,
               "%s is damaged: it has no %s", path, name.text);
    CoterieString wanted = {now->values.data, now->values.size}, found = {then->values.data, then->values.size};

    if (!CoterieStringCompare(wanted, found)) continue;
    PetscCheck(a != GRAPH, comm, COTERIE_ERR_INPUT, "%s is the checkpoint of another graph: %.*s, where this has %.*s",
               path, COTERIE_STRING(found), COTERIE_STRING(wanted));
    PetscCheck(a != INPUTS, comm, COTERIE_ERR_INPUT,
               "%s is the checkpoint of a run with other contents in the files that its options name", path);
    const size_t same = FirstDifference(wanted, found);

    wanted = (CoterieString){wanted.bytes + same, wanted.length - same};
    found = (CoterieString){found.bytes + same, found.length - same};
    SETERRQ(comm, COTERIE_ERR_INPUT, "%s is the checkpoint of a run with other options: '%.*s', where this has '%.*s'",
            path, COTERIE_STRING(found), COTERIE_STRING(wanted));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
