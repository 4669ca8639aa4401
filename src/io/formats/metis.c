/* METIS and DIMACS10: "nodes edges [format [constraints]]", and then line i lists the neighbours of node i. */
#include "io/formats/format.h"

#include <xxhash.h>

typedef struct {
  int64_t nodes, edges;
  int64_t skipped; /* a node's size and weights, which come first on its line */
  bool    weighted;
} Header;

typedef struct {
  Header          header;
  CoterieReading *reading;
  int64_t         node;           /* that of the last line */
  int64_t         entries, loops; /* together, for one reduction */
  uint64_t        imbalance;      /* hashes of the listings, signed by direction: those of one edge cancel */
} Metis;

static bool IsComment(CoterieString line)
{
  line = CoterieTrim(line);
  return line.length && strchr("%#", line.bytes[0]);
}

static bool ParseHeader(CoterieString rest, Header *header)
{
  int64_t format = 0, constraints = 1;

  if (!CoterieParseCount(CoterieTakeWord(&rest), &header->nodes) ||
      !CoterieParseCount(CoterieTakeWord(&rest), &header->edges))
    return false;
  if (CoterieTrim(rest).length && !CoterieParseCount(CoterieTakeWord(&rest), &format)) return false;
  if (CoterieTrim(rest).length && !CoterieParseCount(CoterieTakeWord(&rest), &constraints)) return false;
  header->weighted = format % 10;
  header->skipped = format / 100 + format / 10 % 10 * PetscMax(constraints, 1);
  return !CoterieTrim(rest).length && format % 10 <= 1 && format / 10 % 10 <= 1 && format / 100 <= 1;
}

/* By content, only where the lines are too uneven for an edge list. The counts are checked in the end. */
static bool HasShape(CoterieString head)
{
  Header   header = {0};
  uint64_t widths = 0;
  int64_t  number;

  for (int rows = 0; head.length && rows < 1000;) {
    CoterieString line = CoterieTrim(CoterieTakeLine(&head));
    int           width = 0;

    if (!line.length || IsComment(line)) continue;
    if (!rows++ && !ParseHeader(line, &header)) return false;
    for (CoterieString word; rows > 1 && (word = CoterieTakeWord(&line)).length; width++) {
      if (header.weighted && CoterieParseReal(word, COTERIE_PLAIN_NUMBERS, &(double){0})) continue;
      if (!CoterieParseCount(word, &number) || (!header.skipped && (number > header.nodes || !number))) return false;
    }
    if (rows > 1) widths |= UINT64_C(1) << PetscMin(width, 63);
    if (rows - 1 > header.nodes) return false;
  }
  return widths >> 4 && __builtin_popcountll(widths) > 2;
}

static CoterieLikeness Judge(const CoteriePreview *preview)
{
  return HasShape(preview->head) ? COTERIE_SEEMS : COTERIE_IS_NOT;
}

static PetscErrorCode Begin(void *context, CoterieLines *lines)
{
  CoterieString line;

  do PetscCall(CoterieLinesRead(lines, &line));
  while (line.bytes && (IsComment(line) || !CoterieTrim(line).length));
  if (line.bytes && ParseHeader(line, &((Metis *)context)->header)) return PETSC_SUCCESS;
  return CoterieLinesRefuse(
      lines, "METIS's header 'nodes edges [format]' was expected; for an edge list, give --format edges");
}

static void CountListing(Metis *metis, int64_t neighbor, double weight)
{
  const struct {
    int64_t low, high;
    double  weight;
  } edge = {PetscMin(metis->node, neighbor), PetscMax(metis->node, neighbor), weight};
  const uint64_t hash = XXH3_64bits(&edge, sizeof(edge));

  metis->entries++;
  if (neighbor == metis->node) metis->loops++;
  else metis->imbalance += neighbor < metis->node ? hash : 0 - hash;
}

static PetscErrorCode TakeNode(Metis *metis, CoterieLines *lines, CoterieString rest)
{
  const Header   *header = &metis->header;
  CoterieBuilder *builder = &metis->reading->builder;
  int64_t         neighbor;
  double          weight = 1;

  if (++metis->node > header->nodes)
    return CoterieTrim(rest).length
               ? CoterieLinesRefuse(lines,
                                    "more lines than the %" PRId64
                                    " nodes that the METIS header declares; an empty line is a node too",
                                    header->nodes)
               : PETSC_SUCCESS;
  for (int64_t i = 0; i < header->skipped; i++) {
    if (!CoterieTakeWord(&rest).length)
      return CoterieLinesRefuse(lines, "the node's weights, which the header declares, are missing");
  }
  for (CoterieString word; (word = CoterieTakeWord(&rest)).length;) {
    if (!CoterieAcceptIndex(lines, word, header->nodes, "METIS node", &neighbor)) break;
    if (header->weighted) word = CoterieTakeWord(&rest);
    const bool weighted = header->weighted && !(word.length && metis->reading->ignoreWeights);
    if (weighted && !CoterieReadingAcceptWeight(metis->reading, lines, word, COTERIE_PLAIN_NUMBERS, &weight)) break;
    PetscCall(CoterieBuilderAddEdge(builder, metis->node, neighbor));
    if (weighted) PetscCall(CoterieBuilderSetWeight(builder, weight));
    CountListing(metis, neighbor, weight);
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode Parse(void *context, CoterieLines *lines)
{
  CoterieString line;

  PetscFunctionBegin;
  while (CoterieLinesNext(lines, &line)) {
    if (!IsComment(line)) PetscCall(TakeNode(context, lines, line));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CountNodes(void *context, CoterieLines *lines)
{
  CoterieString line;

  while (CoterieLinesNext(lines, &line)) ((Metis *)context)->node += !IsComment(line);
  return PETSC_SUCCESS;
}

static PetscErrorCode ReadGraphFile(CoterieReading *reading)
{
  const CoterieScanner counter = {.begin = Begin, .parse = CountNodes};
  const CoterieScanner scanner = {.begin = Begin, .layoutSize = sizeof(Header), .parse = Parse};
  CoterieInput        *input = &reading->input;
  Metis                metis = {.reading = reading};
  const Header        *header = &metis.header;

  PetscFunctionBegin;
  PetscCall(CoterieInputBegin(input, &scanner, &metis));
  if (input->seekable && input->size > 1) {
    /* A rank must know how many lines come before its own. */
    PetscCall(CoterieInputScan(input, &counter, &metis));
    PetscCall(CoteriePrefixSum(reading->comm, metis.node, &metis.node, NULL));
  }
  PetscCall(CoterieInputScan(input, &scanner, &metis));
  PetscCall(CoterieAllreduce(reading->comm, &metis.node, 1, MPI_INT64_T, MPI_MAX));
  PetscCall(CoterieAllreduce(reading->comm, &metis.entries, 2, MPI_INT64_T, MPI_SUM));
  PetscCheck(metis.node >= header->nodes, reading->comm, COTERIE_ERR_INPUT,
             "%s: the METIS header declares %" PRId64 " nodes, but there are lines for %" PRId64
             ": the file is truncated or miscounted",
             input->name, header->nodes, metis.node);
  PetscCheck(metis.entries == 2 * header->edges || metis.entries + metis.loops == 2 * header->edges, reading->comm,
             COTERIE_ERR_INPUT,
             "%s: the METIS header declares %" PRId64 " edges, each listed twice, but there are %" PRId64
             " listings: the file is truncated or miscounted",
             input->name, header->edges, metis.entries);
  PetscCall(CoterieAllreduce(reading->comm, &metis.imbalance, 1, MPI_UINT64_T, MPI_SUM));
  PetscCheck(!metis.imbalance, reading->comm, COTERIE_ERR_INPUT,
             "%s: METIS lists every edge at both its ends, with one weight, and this file does not", input->name);
  PetscCall(CoterieReadingCheckNodes(reading, header->nodes, metis.entries));
  reading->numbersRows = true;
  reading->firstId = 1;
  PetscCall(CoterieReadingDeclareNodes(reading, 1, header->nodes, false));
  PetscFunctionReturn(PETSC_SUCCESS);
}

const CoterieFormat CoterieMetisFormat = {.name = "metis",
                                          .title = "METIS",
                                          .extensions = "graph|metis",
                                          .options = "encoding",
                                          .judge = Judge,
                                          .read = ReadGraphFile};
