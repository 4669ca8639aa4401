/* WebGraph's BVGraph: NAME.graph, NAME.properties and, optionally, NAME.offsets. With the offsets, each rank decodes
   the lists in an even share of the bits; without them, one rank decodes all. */
#include "io/formats/format.h"
#include "io/webgraph/lists.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

/* A rank first decodes the lists that its own may copy from. Beyond this many, one rank reads the file. */
enum { MOST_EARLIER_LISTS = 1 << 10, ROUND_ITEMS = 1 << 19 };

/* The densest published crawls take a quarter of a bit for an arc. */
enum { MOST_ARCS_PER_BIT = 64 };

typedef struct {
  CoterieWebGraphProperties properties;
  int64_t                   bits, earlierLists;
  bool                      shared;
} Header;

/* A rank's share. It is followed by where each of the earlier lists starts, in bits. */
enum { FIRST_NODE, END_NODE, FIRST_BIT, END_BIT, SHARE_WORDS };

typedef struct {
  CoterieReading    *reading;
  Header             header;
  char               path[PATH_MAX]; /* of the .graph */
  int64_t           *share, node, arcs;
  CoterieListDecoder decoder;
} WebGraph;

void CoterieWebGraphSibling(const char path[], const char extension[], char sibling[PATH_MAX])
{
  const char *dot = strrchr(path, '.');

  snprintf(sibling, PATH_MAX, "%.*s.%s",
           (int)PetscMin(dot && !strchr(dot, '/') ? (size_t)(dot - path) : strlen(path), PATH_MAX - 16), path,
           extension);
}

/* METIS's files are called .graph too, but they are text. */
static CoterieLikeness Judge(const CoteriePreview *preview)
{
  const CoterieInput *input = &preview->reading->input;
  const CoterieString head = preview->head;
  char                properties[PATH_MAX];

  if (CoterieInputHasExtension(input, "properties"))
    return CoterieFind(head, ".BVGraph") ? COTERIE_SURELY_IS : COTERIE_IS_NOT;
  if (!CoterieInputHasExtension(input, "graph")) return COTERIE_IS_NOT;
  CoterieWebGraphSibling(input->name, "properties", properties);
  return !access(properties, F_OK) || memchr(head.bytes, 0, PetscMin(head.length, 4096)) ? COTERIE_SURELY_IS
                                                                                         : COTERIE_IS_NOT;
}

static void ReadHeader(WebGraph *web, CoterieFault *fault)
{
  const CoterieWebGraphProperties *properties = &web->header.properties;
  char                             sibling[PATH_MAX];
  struct stat                      status;

  CoterieWebGraphSibling(web->path, "properties", sibling);
  CoterieWebGraphPropertiesRead(sibling, &web->header.properties, fault);
  if (fault->found) return;
  if (stat(web->path, &status) || !S_ISREG(status.st_mode)) {
    CoterieFaultNote(fault, 0, "%s: a WebGraph is read from a plain file of this name", web->path);
    return;
  }
  const int64_t bits = web->header.bits = 8 * (int64_t)status.st_size;
  if (properties->nodes > bits || (properties->arcs - COTERIE_FREE_NODES) / MOST_ARCS_PER_BIT > bits)
    CoterieFaultNote(fault, 0,
                     "%s is truncated: it cannot hold the %" PRId64 " nodes and %" PRId64 " arcs that %s declares",
                     web->path, properties->nodes, properties->arcs, sibling);
  CoterieWebGraphSibling(web->path, "offsets", sibling);
  const int64_t earlierLists = properties->window * PetscMin(properties->longestChain, INT32_MAX);
  web->header.shared = web->reading->input.size > 1 && earlierLists <= MOST_EARLIER_LISTS && !access(sibling, F_OK);
  web->header.earlierLists = web->header.shared ? earlierLists : 0;
}

/* On rank 0. The offsets are gaps, so finding any one takes a pass over those before it. */
static void ShareOut(const WebGraph *web, int64_t recent[], int64_t shares[], CoterieFault *fault)
{
  const Header     *header = &web->header;
  const PetscMPIInt size = web->reading->input.size;
  const int64_t     nodes = header->properties.nodes, earlier = header->earlierLists, words = SHARE_WORDS + earlier;
  char              path[PATH_MAX];
  int64_t           bit = 0, rank = 0;

  CoterieWebGraphSibling(web->path, "offsets", path);
  CoterieBits offsets = {.file = fopen(path, "rb")};
  offsets.failed = !offsets.file;
  for (int64_t node = 0; node <= nodes && !offsets.failed && bit <= header->bits; node++) {
    bit += CoterieBitsRead(&offsets, header->properties.code[COTERIE_OFFSETS], (int)header->properties.zetaK);
    for (; rank < size && (node == nodes || bit >= CoterieEvenStart(header->bits, rank, size)); rank++) {
      int64_t *share = shares + rank * words;

      share[FIRST_NODE] = node;
      share[FIRST_BIT] = bit;
      for (int64_t back = 1; back <= PetscMin(earlier, node); back++)
        share[words - back] = recent[(node - back) % earlier];
    }
    if (earlier) recent[node % earlier] = bit;
  }
  for (rank = 0; rank < size; rank++) {
    shares[rank * words + END_NODE] = rank + 1 < size ? shares[(rank + 1) * words + FIRST_NODE] : nodes;
    shares[rank * words + END_BIT] = rank + 1 < size ? shares[(rank + 1) * words + FIRST_BIT] : bit;
  }
  if (offsets.failed || bit > header->bits)
    CoterieFaultNote(fault, 0, "%s does not fit %s: one of the two is truncated or damaged", path, web->path);
  if (offsets.file) fclose(offsets.file);
}

static PetscErrorCode FindShare(WebGraph *web)
{
  const CoterieInput *input = &web->reading->input;
  CoterieFault        fault = {0};
  int64_t            *shares = NULL, *recent = NULL;

  PetscFunctionBegin;
  if (!input->rank) ReadHeader(web, &fault);
  PetscCall(CoterieFaultRaise(input->comm, &fault, COTERIE_ERR_INPUT));
  PetscCallMPI(MPI_Bcast(&web->header, sizeof(Header), MPI_BYTE, 0, input->comm));
  const int words = SHARE_WORDS + (int)web->header.earlierLists;
  PetscCall(PetscCalloc1(words, &web->share));
  if (!web->header.shared) {
    web->share[END_NODE] = input->rank ? 0 : web->header.properties.nodes;
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  if (!input->rank) {
    PetscCall(PetscCalloc2((size_t)words * input->size, &shares, words, &recent));
    ShareOut(web, recent, shares, &fault);
  }
  PetscCallMPI(MPI_Scatter(shares, words, MPI_INT64_T, web->share, words, MPI_INT64_T, 0, input->comm));
  PetscCall(PetscFree2(shares, recent));
  PetscCall(CoterieFaultRaise(input->comm, &fault, COTERIE_ERR_INPUT));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The first of the earlier lists may copy from ones before them, and stay unknown. No list of the share needs those. */
static PetscErrorCode Enter(WebGraph *web, CoterieFault *fault)
{
  CoterieBits         *bits = &web->decoder.bits;
  const int64_t        earlier = web->header.earlierLists;
  const CoterieBuffer *list;
  CoterieListOutcome   outcome;

  PetscFunctionBegin;
  web->node = web->share[FIRST_NODE];
  if (!(bits->file = fopen(web->path, "rb"))) {
    CoterieFaultNote(fault, 0, "%s: %s", web->path, strerror(errno));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  for (int64_t back = PetscMin(earlier, web->node); back > 0; back--) {
    CoterieBitsSeek(bits, web->share[SHARE_WORDS + earlier - back]);
    PetscCall(CoterieListDecode(&web->decoder, web->node - back, &list, &outcome));
  }
  CoterieBitsSeek(bits, web->share[FIRST_BIT]);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DecodeSome(void *context, double *done, CoterieFault *fault)
{
  WebGraph            *web = context;
  CoterieBuilder      *builder = &web->reading->builder;
  const int64_t        first = web->share[FIRST_NODE], end = web->share[END_NODE];
  const CoterieBuffer *list;
  CoterieListOutcome   outcome = COTERIE_LIST_DECODED;

  PetscFunctionBegin;
  *done = 1;
  if (first == end) PetscFunctionReturn(PETSC_SUCCESS);
  if (!web->decoder.bits.file) PetscCall(Enter(web, fault));
  for (int64_t items = 0; items < ROUND_ITEMS && web->node < end && !fault->found; web->node++) {
    PetscCall(CoterieListDecode(&web->decoder, web->node, &list, &outcome));
    const int64_t degree = CoterieBufferCount(list, int64_t);
    if (outcome != COTERIE_LIST_DECODED || (web->arcs += degree) > web->header.properties.arcs) {
      CoterieFaultNote(fault, web->node, "%s is truncated or damaged at node %" PRId64, web->path, web->node);
      break;
    }
    for (int64_t i = 0; i < degree; i++)
      PetscCall(CoterieBuilderAddEdge(builder, web->node, ((const int64_t *)list->data)[i]));
    if (!degree) PetscCall(CoterieBuilderAddNode(builder, web->node));
    items += degree + 1;
  }
  if (web->node < end) *done = (double)(web->node - first) / (double)(end - first);
  else if (web->header.shared && CoterieBitsTell(&web->decoder.bits) != web->share[END_BIT])
    CoterieFaultNote(fault, end, "%s does not fit its .offsets before node %" PRId64 ": one of the two is damaged",
                     web->path, end);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Decode(WebGraph *web)
{
  CoterieReading *reading = web->reading;

  PetscFunctionBegin;
  PetscCall(FindShare(web));
  PetscCall(CoterieListDecoderOpen(&web->header.properties, &web->decoder));
  reading->builder.declaresDirection = true;
  PetscCall(CoterieRunRounds(&reading->input, !web->header.shared, DecodeSome, web));
  PetscCall(CoterieAllreduce(reading->comm, &web->arcs, 1, MPI_INT64_T, MPI_SUM));
  PetscCheck(web->arcs == web->header.properties.arcs, reading->comm, COTERIE_ERR_INPUT,
             "%s is damaged: it holds %" PRId64 " arcs, and its .properties declares %" PRId64, web->path, web->arcs,
             web->header.properties.arcs);
  PetscCall(CoterieReadingRefuseEmpty(reading));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadGraphFile(CoterieReading *reading)
{
  WebGraph web = {.reading = reading};

  PetscFunctionBegin;
  CoterieWebGraphSibling(reading->input.name, "graph", web.path);
  const PetscErrorCode outcome = Decode(&web);
  if (web.decoder.bits.file) fclose(web.decoder.bits.file);
  PetscCall(CoterieListDecoderClose(&web.decoder));
  PetscCall(PetscFree(web.share));
  PetscCall(outcome);
  PetscFunctionReturn(PETSC_SUCCESS);
}

const CoterieFormat CoterieWebGraphFormat = {
    .name = "webgraph", .title = "a WebGraph", .options = "", .judge = Judge, .read = ReadGraphFile};
