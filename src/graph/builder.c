/* Collects what readers and generators add. */
#include "graph/builder.h"

enum { ENDS, NODES, LISTS };

PetscErrorCode CoterieBuilderOpen(MPI_Comm comm, const char source[], CoterieBuilder *builder)
{
  PetscFunctionBegin;
  *builder = (CoterieBuilder){.source = source};
  PetscCall(PetscCommDuplicate(comm, &builder->comm, NULL));
  builder->dictionary.comm = builder->comm;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieBuilderClose(CoterieBuilder *builder)
{
  CoterieBuffer *buffers[] = {&builder->ends, &builder->weights, &builder->nodes, &builder->pendingPlaces};
  CoterieText   *texts[] = {&builder->pendingIds, &builder->dictionary.words};

  PetscFunctionBegin;
  if (!builder->source) PetscFunctionReturn(PETSC_SUCCESS);
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(buffers); i++) PetscCall(CoterieBufferClear(buffers[i]));
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(texts); i++) PetscCall(CoterieTextClear(texts[i]));
  for (int t = 0; t < COTERIE_NODE_TEXTS; t++) PetscCall(CoterieTextClear(&builder->texts[t]));
  PetscCall(PetscFree(builder->dictionary.slots));
  PetscCall(PetscCommDestroy(&builder->comm));
  *builder = (CoterieBuilder){0};
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AddId(CoterieBuilder *builder, int list, CoterieString id)
{
  CoterieBuffer *values = list == ENDS ? &builder->ends : &builder->nodes;
  int64_t        number = 0;

  PetscFunctionBegin;
  if (builder->idsAreText || !CoterieStringToSigned(id, &number)) {
    const int64_t place = LISTS * CoterieBufferCount(values, int64_t) + list;

    PetscCall(CoterieTextAppend(&builder->pendingIds, id));
    PetscCall(CoterieBufferPush(&builder->pendingPlaces, &place));
  }
  PetscCall(CoterieBufferPush(values, &number));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieBuilderAddTextEdge(CoterieBuilder *builder, CoterieString from, CoterieString to)
{
  PetscFunctionBegin;
  PetscCall(AddId(builder, ENDS, from));
  PetscCall(AddId(builder, ENDS, to));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PadWeights(CoterieBuilder *builder, int64_t count)
{
  const double one = 1;

  PetscFunctionBegin;
  while (CoterieBufferCount(&builder->weights, double) < count) PetscCall(CoterieBufferPush(&builder->weights, &one));
  PetscFunctionReturn(PETSC_SUCCESS);
}

const char *CoterieWeightFlaw(double weight, bool isSigned)
{
  if (isnan(weight)) return "not a number; --unweighted ignores weights";
  if (isinf(weight)) return "not finite; --unweighted ignores weights";
  return weight < 0 && !isSigned
             ? "negative; --unweighted ignores the column, and --signed reads a graph with negative edges"
             : NULL;
}

PetscErrorCode CoterieBuilderSetWeight(CoterieBuilder *builder, double weight)
{
  const int64_t edges = CoterieBufferCount(&builder->ends, int64_t) / 2;

  PetscFunctionBegin;
  if (builder->ignoreWeights) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PadWeights(builder, edges));
  ((double *)builder->weights.data)[edges - 1] = builder->signsOnly ? (weight > 0) - (weight < 0) : weight;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieBuilderAddNode(CoterieBuilder *builder, int64_t id)
{
  return CoterieBufferPush(&builder->nodes, &id);
}

PetscErrorCode CoterieBuilderAddTextNode(CoterieBuilder *builder, CoterieString id)
{
  return AddId(builder, NODES, id);
}

/* Cuts the column, or pads it with empty strings. */
static PetscErrorCode ResizeText(CoterieText *text, int64_t count)
{
  PetscFunctionBegin;
  while (CoterieTextCount(text) < count) PetscCall(CoterieTextAppend(text, (CoterieString){"", 0}));
  text->ends.size = count * sizeof(int64_t);
  text->bytes.size = count ? (size_t)((int64_t *)text->ends.data)[count - 1] : 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetLastNodeText(const CoterieBuilder *builder, CoterieText *text, CoterieString string)
{
  PetscFunctionBegin;
  PetscCall(ResizeText(text, CoterieBufferCount(&builder->nodes, int64_t) - 1));
  PetscCall(CoterieTextAppend(text, string));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieBuilderSetName(CoterieBuilder *builder, CoterieString name)
{
  return SetLastNodeText(builder, &builder->texts[COTERIE_NODE_NAME], name);
}

PetscErrorCode CoterieBuilderSetAttribute(CoterieBuilder *builder, CoterieString value)
{
  return SetLastNodeText(builder, &builder->texts[COTERIE_NODE_ATTRIBUTE], value);
}

PetscErrorCode CoterieBuilderSetSecondSide(CoterieBuilder *builder)
{
  return SetLastNodeText(builder, &builder->texts[COTERIE_NODE_SIDE], (CoterieString){"1", 1});
}

/* Enters the words, writes their numbers to their places, and empties both. */
static PetscErrorCode EnterWords(CoterieBuilder *builder, CoterieText *words, CoterieBuffer *places)
{
  int64_t       *lists[LISTS] = {builder->ends.data, builder->nodes.data}, *number;
  const int64_t *place = places->data;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(CoterieTextCount(words), &number));
  PetscCall(CoterieDictionaryEnter(&builder->dictionary, words, number));
  for (int64_t i = 0; i < CoterieTextCount(words); i++) lists[place[i] % LISTS][place[i] / LISTS] = number[i];
  PetscCall(PetscFree(number));
  PetscCall(ResizeText(words, 0));
  places->size = 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Once any id is text, all are. An id that was read as an integer prints back as it was written. */
static PetscErrorCode EnterIntegers(CoterieBuilder *builder, int list, int64_t *next)
{
  enum { BATCH = 1 << 17 };
  const CoterieBuffer *values = list == ENDS ? &builder->ends : &builder->nodes;
  const int64_t       *pending = builder->pendingPlaces.data;
  const int64_t count = CoterieBufferCount(values, int64_t), pendingCount = CoterieTextCount(&builder->pendingIds);
  CoterieText   words = {0};
  CoterieBuffer places = {0};
  int64_t       p = 0;
  char          digits[COTERIE_INTEGER_TEXT];

  PetscFunctionBegin;
  for (;;) {
    for (; *next < count && CoterieTextCount(&words) < BATCH; ++*next) {
      const int64_t place = LISTS * *next + list;

      while (p < pendingCount && (pending[p] % LISTS != list || pending[p] < place)) p++;
      if (p < pendingCount && pending[p] == place) continue;
      const int length = snprintf(digits, sizeof(digits), "%" PRId64, ((int64_t *)values->data)[*next]);
      PetscCall(CoterieTextAppend(&words, (CoterieString){digits, (size_t)length}));
      PetscCall(CoterieBufferPush(&places, &place));
    }
    bool any = places.size > 0;
    PetscCall(CoterieAny(builder->comm, &any));
    if (!any) break;
    PetscCall(EnterWords(builder, &words, &places));
  }
  PetscCall(CoterieTextClear(&words));
  PetscCall(CoterieBufferClear(&places));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieBuilderFlush(CoterieBuilder *builder)
{
  PetscFunctionBegin;
  builder->idsAreText |= builder->pendingPlaces.size > 0;
  PetscCall(CoterieAny(builder->comm, &builder->idsAreText));
  if (!builder->idsAreText) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(EnterIntegers(builder, ENDS, &builder->flushedEnds));
  PetscCall(EnterIntegers(builder, NODES, &builder->flushedNodes));
  PetscCall(EnterWords(builder, &builder->pendingIds, &builder->pendingPlaces));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The items from `start` on, of all ranks together, are dealt out again so that this rank gets `want`. */
static PetscErrorCode SpreadItems(MPI_Comm comm, CoterieBuffer *items, size_t itemSize, int64_t start, int64_t want)
{
  const int64_t have = (int64_t)(items->size / itemSize) - start;
  char         *taken;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(want * itemSize, &taken));
  PetscCall(
      CoterieRedistribute(comm, itemSize, have, have ? (char *)items->data + start * itemSize : NULL, want, taken));
  items->size = start * itemSize;
  PetscCall(CoterieBufferAppend(items, taken, want * itemSize));
  PetscCall(PetscFree(taken));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SpreadText(MPI_Comm comm, CoterieText *text, int64_t start, int64_t end, int64_t want)
{
  CoterieText tail = {0};
  bool        any = CoterieTextCount(text) > start;

  PetscFunctionBegin;
  PetscCall(CoterieAny(comm, &any));
  if (!any) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(ResizeText(text, end));
  for (int64_t i = start; i < end; i++) PetscCall(CoterieTextAppend(&tail, CoterieTextGet(text, i)));
  PetscCall(ResizeText(text, start));
  PetscCall(CoterieTextRedistribute(comm, &tail, want));
  for (int64_t i = 0; i < want; i++) PetscCall(CoterieTextAppend(text, CoterieTextGet(&tail, i)));
  PetscCall(CoterieTextClear(&tail));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieBuilderSpread(CoterieBuilder *builder)
{
  const int64_t edges = CoterieBufferCount(&builder->ends, int64_t) / 2;
  const int64_t nodes = CoterieBufferCount(&builder->nodes, int64_t);
  int64_t       share[LISTS] = {edges - builder->spreadEdges, nodes - builder->spreadNodes};
  bool          weighted = CoterieBufferCount(&builder->weights, double) > builder->spreadEdges;
  PetscMPIInt   rank, size;

  PetscFunctionBegin;
  PetscCall(CoterieBuilderFlush(builder));
  PetscCallMPI(MPI_Comm_rank(builder->comm, &rank));
  PetscCallMPI(MPI_Comm_size(builder->comm, &size));
  if (size == 1) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(CoterieAny(builder->comm, &weighted));
  PetscCall(CoterieAllreduce(builder->comm, share, LISTS, MPI_INT64_T, MPI_SUM));
  for (int l = 0; l < LISTS; l++)
    share[l] = CoterieEvenStart(share[l], rank + 1, size) - CoterieEvenStart(share[l], rank, size);
  if (weighted) {
    PetscCall(PadWeights(builder, edges));
    PetscCall(SpreadItems(builder->comm, &builder->weights, sizeof(double), builder->spreadEdges, share[ENDS]));
  }
  PetscCall(SpreadItems(builder->comm, &builder->ends, 2 * sizeof(int64_t), builder->spreadEdges, share[ENDS]));
  for (int t = 0; t < COTERIE_NODE_TEXTS; t++)
    PetscCall(SpreadText(builder->comm, &builder->texts[t], builder->spreadNodes, nodes, share[NODES]));
  PetscCall(SpreadItems(builder->comm, &builder->nodes, sizeof(int64_t), builder->spreadNodes, share[NODES]));
  builder->spreadEdges += share[ENDS];
  builder->spreadNodes += share[NODES];
  if (builder->idsAreText) {
    builder->flushedEnds = 2 * builder->spreadEdges;
    builder->flushedNodes = builder->spreadNodes;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
