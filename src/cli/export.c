#include "cli/inputs.h"

#include "io/write/graph_file.h"
#include "io/write/label_file.h"

typedef enum { TSV, CSV, LINES, GRAPHML } Format;

static const CoterieOption options[] = {
    COTERIE_OPTION_OUTPUT("FILE", "the file to write; by default standard output"),
    {"format", COTERIE_CHOICE, "tsv|csv|lines|graphml", NULL,
     "by default that of the extension (.csv, .cmty for lines, .graphml), else tsv", 0, 0},
    {"community", COTERIE_INTEGER, "C", NULL, "this community alone", 0, 1e18},
    {"run", COTERIE_INTEGER, "N", NULL, "this run of a sweep or comparison, and not the chosen one", 0, 1e9},
    {"strongest", COTERIE_FLAG, NULL, NULL, "of overlapping communities, only each node's strongest", 0, 0},
    {"by-name", COTERIE_FLAG, NULL, NULL, "the nodes' names in place of their ids, in tsv and lines", 0, 0},
    {"graph", COTERIE_INPUT_FILE, "GRAPH", NULL, "the edges for graphml; by default the graph that the result names", 0,
     0},
    COTERIE_OPTION_FORCE,
    {0}};

static PetscErrorCode ChooseFormat(const CoterieCall *call, const char path[], Format *format)
{
  static const char *const others[] = {".gexf", ".gml", ".net", ".h5", ".json", ".xls", ".xlsx", ".gz", ".zst", ".xz"};
  const CoterieOptions    *given = &call->options;

  PetscFunctionBegin;
  if (CoterieOptionGiven(given, "format")) *format = (Format)CoterieOptionChoice(given, "format");
  else {
    for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(others); i++)
      PetscCheck(!CoteriePathEndsWith(path, others[i]), call->comm, COTERIE_ERR_INPUT,
                 "export does not write %s: it writes .tsv, .csv for spreadsheets, .cmty and .graphml for Gephi",
                 others[i]);
    *format = CoteriePathEndsWith(path, ".csv")       ? CSV
              : CoteriePathEndsWith(path, ".cmty")    ? LINES
              : CoteriePathEndsWith(path, ".graphml") ? GRAPHML
                                                      : TSV;
  }
  PetscCheck(*format == GRAPHML || !CoterieOptionGiven(given, "graph"), call->comm, COTERIE_ERR_INPUT,
             "--graph is for --format graphml");
  PetscCheck(*format == TSV || *format == LINES || !CoterieOptionGiven(given, "by-name"), call->comm, COTERIE_ERR_INPUT,
             "--by-name is for tsv and lines; csv and graphml hold the names anyway");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static int RunNumber(const CoterieCall *call)
{
  return CoterieOptionGiven(&call->options, "run") ? (int)CoterieOptionInteger(&call->options, "run")
                                                   : COTERIE_ONLY_RUN;
}

/* Applies --community and --strongest. */
static PetscErrorCode Select(const CoterieCall *call, PetscInt count, const CoterieCover *cover, CoterieLabels *labels)
{
  const int64_t only =
      CoterieOptionGiven(&call->options, "community") ? CoterieOptionInteger(&call->options, "community") : -1;

  PetscFunctionBegin;
  PetscCheck(only < count, call->comm, COTERIE_ERR_INPUT,
             "%s has no community %" PRId64 ": its %" PetscInt_FMT " are numbered from 0", call->arguments[0], only,
             count);
  labels->only = (PetscInt)only;
  labels->cover = cover->offset && !CoterieOptionGiven(&call->options, "strongest") ? cover : NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ExportLabels(const CoterieCall *call, const CoterieH5Reader *result, Format format,
                                   CoterieTextFile *file)
{
  const bool             byName = CoterieOptionGiven(&call->options, "by-name");
  CoterieStoredPartition stored;

  PetscFunctionBegin;
  PetscCall(CoterieResultLoad(result, RunNumber(call), &stored));
  PetscCheck(!byName || stored.hasNames, call->comm, COTERIE_ERR_INPUT, "--by-name: %s holds ids, and no names",
             result->path);
  const CoterieIds names = {.kind = COTERIE_IDS_TEXT, .text = stored.names};
  CoterieLabels    labels = {.layout = stored.layout,
                             .ids = byName ? &names : &stored.ids,
                             .names = stored.hasNames ? &stored.names : NULL,
                             .community = stored.community};
  PetscCall(Select(call, stored.count, &stored.cover, &labels));
  if (format == TSV) PetscCall(CoterieLabelsWriteTsv(&labels, file));
  else if (format == CSV) PetscCall(CoterieLabelsWriteCsv(&labels, file));
  else PetscCall(CoterieLabelsWriteLines(&labels, file));
  PetscCall(CoterieStoredPartitionClear(&stored));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ExportGraph(const CoterieCall *call, const CoterieH5Reader *result, CoterieTextFile *file)
{
  CoterieGraph     graph;
  CoteriePartition partition;
  int64_t          unmatched;

  PetscFunctionBegin;
  PetscCall(CoterieCallReadGraphOfResult(call, result, &graph));
  PetscCall(CoterieResultReadPartition(graph, result->path, RunNumber(call), &partition, &unmatched));
  CoterieLabels labels = {.layout = graph->layout,
                          .ids = &graph->ids,
                          .names = graph->hasNames ? &graph->names : NULL,
                          .community = partition->community};
  PetscCall(Select(call, partition->count, &partition->cover, &labels));
  PetscCall(CoterieLabelsWriteGraphml(&labels, graph, file));
  PetscCall(CoteriePartitionDestroy(&partition));
  PetscCall(CoterieGraphDestroy(&graph));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Export(CoterieCall *call)
{
  const char     *path = CoterieOptionGiven(&call->options, "o") ? CoterieOptionText(&call->options, "o") : "-";
  Format          format = TSV;
  CoterieH5Reader result;
  CoterieTextFile file;

  PetscFunctionBegin;
  PetscCall(ChooseFormat(call, path, &format));
  PetscCall(CoterieStoredOpen(call->comm, call->arguments[0], COTERIE_STORED_RESULT, &result));
  PetscCall(CoterieTextFileOpen(call->comm, path, CoterieOptionGiven(&call->options, "force"), &file));
  PetscCall(format == GRAPHML ? ExportGraph(call, &result, &file) : ExportLabels(call, &result, format, &file));
  PetscCall(CoterieTextFileCommit(&file));
  CoterieH5Close(&result);
  PetscFunctionReturn(PETSC_SUCCESS);
}

const CoterieCommand CoterieExportCommand = {
    .name = "export",
    .arguments = "RESULT.h5",
    .summary = "write a result's communities as TSV, CSV, lines or GraphML",
    .description =
        "Writes a result's communities for other programs: tsv is node, tab, community; csv is the same for "
        "spreadsheets; lines is one community per line; graphml is the graph with its communities, for Gephi. "
        "Where communities overlap, a node has a row for each.",
    .fewestArguments = 1,
    .mostArguments = 1,
    .tables = {options},
    .run = Export};
