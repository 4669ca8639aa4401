#include "io/text/strangers.h"

#include "core/parse.h"

#define SAVE "; save it as CSV, GraphML or GML"

#define RDF                                                                                                            \
  "RDF; keep the triples that link two nodes, one on each line, and read them with --format edges --columns 1,3"
#define STATEMENTS "; export a table with one edge on each row, as CSV"

typedef struct {
  const char *start, *what;
} Mark;

/* At the very start. */
static const Mark marks[] = {
    {"PK\3\4", "a zip archive or a spreadsheet; unpack it, or save it as CSV"},
    {"7z\xBC\xAF", "a 7-Zip archive; unpack it"},
    {"Rar!\x1A", "a RAR archive; unpack it"},
    {"\x04\x22\x4D\x18", "compressed with LZ4; decompress it"},
    {"\xD0\xCF\x11\xE0", "a spreadsheet; save it as CSV"},
    {"PAR1\x15", "Parquet, which is read only as a graph or as features; save it as CSV"},
    {"\x93NUMPY", "a NumPy array, which is read only as a graph or as features; save it as text"},
    {"ARROW1", "Arrow's Feather format; save it as Parquet or CSV"},
    {"MATLAB 5.0 MAT-file", "a MATLAB file; save its matrix as Matrix Market"},
    {"SQLite format 3", "a database" STATEMENTS},
    {"\xE2\x9B\xBE gt", "graph-tool's format" SAVE},
    {"%PDF-", "a PDF document" STATEMENTS},
    {"[[", "JSON or a Python list; write one edge a line"},
    {"[(", "a Python list; write one edge a line"},
    {"version https://git-lfs", "a Git LFS pointer; fetch the data with git lfs pull"},
    {0}};

/* At the start of the first line that is no comment. One that ends in a line end is the whole line. */
static const Mark openings[] = {
    {"{\"", "JSON" SAVE},
    {"{ \"", "JSON" SAVE},
    {"[{", "JSON" SAVE},
    {"{\n", "JSON" SAVE},
    {"[\n", "JSON" SAVE},
    {"{'", "a Python dictionary; write one edge a line"},
    {"{0: ", "a Python dictionary; write one edge a line"},
    {"{1: ", "a Python dictionary; write one edge a line"},
    {"- [", "YAML" SAVE},
    {"nodedef>", "GDF" SAVE},
    {"edgedef>", "GDF" SAVE},
    {"(tlp ", "Tulip's format" SAVE},
    {"(mclheader", "MCL's matrix; write its edges with mcxdump"},
    {"LEDA.GRAPH", "LEDA's format" SAVE},
    {"@nodes\n", "LEMON's format" SAVE},
    {"33D32945 ", "SteinLib's format" SAVE},
    {"AdjacencyGraph\n", "Ligra's format" SAVE},
    {"WeightedAdjacencyGraph\n", "Ligra's format" SAVE},
    {"*node data", "NetDraw's VNA" SAVE},
    {"*tie data", "NetDraw's VNA" SAVE},
    {"*Intra\n", "a multilayer network; save one layer, or their sum, as CSV"},
    {"*Multilayer\n", "a multilayer network; save one layer, or their sum, as CSV"},
    {"dl n=", "UCINET's DL; export it for Pajek"},
    {"dl n =", "UCINET's DL; export it for Pajek"},
    {"dl nr", "UCINET's DL; export it for Pajek"},
    {">>graph6<<", "graph6" SAVE},
    {">>sparse6<<", "sparse6" SAVE},
    {"H\tVN:Z:", "GFA; keep its lines that start with L, and read them with --columns 2,4"},
    {"t # ", "gSpan's format; keep one graph's lines that start with e, and read them with --columns 2,3"},
    {"format-version: ", "an OBO ontology" SAVE},
    {"@prefix ", RDF},
    {"@base <", RDF},
    {"@startuml", "PlantUML" SAVE},
    {"CREATE (", "Cypher" STATEMENTS},
    {"MERGE (", "Cypher" STATEMENTS},
    {"CREATE TABLE ", "SQL" STATEMENTS},
    {"INSERT INTO ", "SQL" STATEMENTS},
    {"BEGIN TRANSACTION;", "SQL" STATEMENTS},
    {"PRAGMA foreign_keys", "SQL" STATEMENTS},
    {0}};

/* Takes the next line that is neither blank nor a comment. */
static CoterieString TakeStatement(CoterieString *head)
{
  while (head->length) {
    const CoterieString line = CoterieTrim(CoterieTakeLine(head));

    if (!line.length || strchr("#%", line.bytes[0]) || CoterieStartsWith(line, "//") || CoterieStartsWith(line, "-- "))
      continue;
    if (!CoterieStartsWith(line, "/*")) return line;
    const char *end = CoterieFind((CoterieString){line.bytes, (size_t)(head->bytes - line.bytes) + head->length}, "*/");
    if (!end) return line;
    if (end > head->bytes) *head = CoterieSkip(*head, (size_t)(end + 2 - head->bytes));
  }
  return *head;
}

static bool EndsWith(CoterieString line, const char end[])
{
  return line.length >= strlen(end) && CoterieStartsWith(CoterieSkip(line, line.length - strlen(end)), end);
}

static bool Opens(CoterieString line, const char opening[])
{
  const size_t length = strlen(opening) - 1;

  if (opening[length] != '\n') return CoterieStartsWith(line, opening);
  return CoterieStringEquals(line, (CoterieString){opening, length});
}

static bool IsGraphviz(CoterieString line, CoterieString next)
{
  CoterieString word = CoterieTakeWord(&line);

  if (CoterieIsOneOf(word, "strict")) word = CoterieTakeWord(&line);
  if (CoterieStartsWith(word, "graph{") || CoterieStartsWith(word, "digraph{")) return true;
  return CoterieIsOneOf(word, "graph|digraph") && (CoterieStartsWith(next, "{") || CoterieFind(line, "{")) &&
         !CoterieFind(line, "{'") && !EndsWith(line, " {}");
}

static bool IsMermaid(CoterieString line, CoterieString next)
{
  const CoterieString kind = CoterieTakeWord(&line), direction = CoterieTakeWord(&line);

  return CoterieIsOneOf(kind, "graph|flowchart") && CoterieIsOneOf(direction, "td|tb|bt|lr|rl|td;|tb;|bt;|lr;|rl;") &&
         CoterieFind(next, "--");
}

/* A subject such as <http://a>, _:a or ex:a, at least two more terms, and a full stop. */
static bool IsTriple(CoterieString line)
{
  const bool          stops = EndsWith(line, " .") || EndsWith(line, "\t.") || EndsWith(line, ">.");
  const CoterieString subject = CoterieTakeWord(&line), predicate = CoterieTakeWord(&line);

  if (CoterieIsOneOf(subject, "prefix")) return CoterieStartsWith(CoterieTrim(line), "<");
  return stops && CoterieTrim(line).length > 1 && (CoterieFind(subject, ":") || CoterieStartsWith(subject, "<")) &&
         (CoterieFind(predicate, ":") || CoterieStartsWith(predicate, "<") || CoterieIsOneOf(predicate, "a"));
}

/* Like edge(a,b). */
static bool IsFact(CoterieString line)
{
  const char *open = CoterieFind(line, "("), *comma = CoterieFind(line, ",");

  return open && open > line.bytes && comma && comma > open && CoterieFind(line, ")") == line.bytes + line.length - 2 &&
         (EndsWith(line, ").") || EndsWith(line, ");"));
}

/* A node and its degree, and then a neighbour and a dictionary. */
static bool IsMultilineList(CoterieString line, CoterieString next)
{
  CoterieTakeWord(&line);
  CoterieTakeWord(&next);
  return CoterieParseCount(CoterieTrim(line), &(int64_t){0}) && CoterieStartsWith(CoterieTrim(next), "{") &&
         EndsWith(next, "}");
}

static bool IsUcinet(CoterieString line, CoterieString next)
{
  return CoterieIsOneOf(line, "dl") && (CoterieStartsWith(next, "n") || CoterieStartsWith(next, "format"));
}

/* An element alone on its line, and another below it. */
static bool IsXml(CoterieString line, CoterieString next)
{
  return CoterieStartsWith(line, "<") && CoterieFind(line, ">") == line.bytes + line.length - 1 &&
         !CoterieFind(line, "://") && CoterieStartsWith(next, "<") &&
         (CoterieFind(next, "=\"") || CoterieFind(next, "</"));
}

/* The Trivial Graph Format counts its nodes off, and parts them from the edges by a lone #. */
static bool IsTrivialGraphFormat(CoterieString head)
{
  int64_t nodes = 0, first = 0, id;

  while (head.length) {
    CoterieString       line = CoterieTakeLine(&head);
    const CoterieString word = CoterieTakeWord(&line);

    if (!word.length) continue;
    if (CoterieIsOneOf(word, "#")) return nodes > 1 && !CoterieTrim(line).length;
    if (!CoterieParseCount(word, &id) || CoterieParseCount(CoterieTakeWord(&line), &(int64_t){0})) return false;
    if (!nodes) first = id;
    if (id != first + nodes++) return false;
  }
  return false;
}

static const char *Identify(CoterieString head)
{
  CoterieString       rest = head;
  const CoterieString line = TakeStatement(&rest), next = TakeStatement(&rest);

  if (head.length > 262 && !memcmp(head.bytes + 257, "ustar", 5) && memchr(head.bytes, 0, 257))
    return "a tar archive; unpack it, and give the file or its folder";
  if (head.length > 2 && head.bytes[0] == '\x80' && head.bytes[1] >= 2 && head.bytes[1] <= 5 &&
      (head.bytes[2] == '\x95' || (head.bytes[2] && strchr("c]}", head.bytes[2]))))
    return "a Python pickle, which could run code and is never loaded" SAVE;
  for (const Mark *mark = marks; mark->start; mark++) {
    if (CoterieStartsWith(head, mark->start)) return mark->what;
  }
  for (const Mark *mark = openings; mark->start; mark++) {
    if (Opens(line, mark->start)) return mark->what;
  }
  if (IsGraphviz(line, next)) return "Graphviz" SAVE;
  if (IsMermaid(line, next)) return "Mermaid" SAVE;
  if (IsTriple(line)) return RDF;
  if (IsFact(line)) return "a list of facts or calls; write one edge a line, without the brackets";
  if (IsMultilineList(line, next)) return "NetworkX's multiline adjacency list; save it with write_edgelist()";
  if (IsUcinet(line, next)) return "UCINET's DL; export it for Pajek";
  if (IsXml(line, next)) return "XML, and of its formats only GraphML is read" SAVE;
  return IsTrivialGraphFormat(head) ? "the Trivial Graph Format" SAVE : NULL;
}

PetscErrorCode CoterieRefuseStranger(CoterieLines *lines)
{
  const char *what = Identify(CoterieLinesHead(lines));

  return what ? CoterieLinesRefuse(lines, "this is %s", what) : PETSC_SUCCESS;
}
