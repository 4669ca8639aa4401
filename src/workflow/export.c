#include "core/parse.h"
#include "core/tally.h"
#include "io/write/community_file.h"
#include "io/write/edge_scores.h"
#include "io/write/graph_file.h"
#include "io/write/parquet_file.h"
#include "workflow/guard.h"
#include "workflow/result.h"

typedef enum { TSV, CSV, LINES, GRAPHML, PARQUET } Format;

const CoterieOption CoterieExportOptions[] = {
    COTERIE_OPTION_OUTPUT("FILE", "the file to write; by default standard output"),
    {"format", COTERIE_CHOICE, "tsv|csv|lines|graphml|parquet", NULL,
     "the format; by default that of the extension: .tsv, .csv, .cmty for lines, .graphml or .parquet", 0, 0},
    {"communities", COTERIE_FLAG, NULL, NULL,
     "write a row for each community, with its measures, leading members and strongest neighbours", 0, 0},
    {"community", COTERIE_INTEGER, "C", NULL, "write this community alone", 0, 1e18},
    {"soft", COTERIE_FLAG, NULL, NULL, "add each node's share in each community, from a run of clusternet with --soft",
     0, 0},
    {"predicted-edges", COTERIE_FLAG, NULL, NULL,
     "write the edges that --baseline two-stage predicted, with their scores", 0, 0},
    {"strongest", COTERIE_FLAG, NULL, NULL, "of overlapping communities, write only each node's strongest", 0, 0},
    {"by-name", COTERIE_FLAG, NULL, NULL, "write the nodes' names in place of their ids, in tsv and lines", 0, 0},
    {"numbers", COTERIE_FLAG, NULL, NULL, "in tsv, write the communities' numbers even where seeds gave them names", 0,
     0},
    {"keep-numbers", COTERIE_FLAG, NULL, NULL,
     "after --initial, give each community the number of the earlier one that it continues", 0, 0},
    {"graph", COTERIE_INPUT_FILE, "GRAPH", NULL,
     "the graph, for graphml or a level's communities; by default the one that the result names", 0, 0},
    COTERIE_OPTION_FORCE,
    {0}};

typedef struct {
  const CoterieOptions *options;
  CoterieSelection      selection;
  Format                format;
  CoterieQuoting        quoting;
  CoterieResult         result;
  CoterieGraph          graph; /* the result's nodes, or for GraphML its graph */
  CoteriePartition      partition;
  CoterieCommunities    communities;
  PetscLayout           even; /* of the communities */
  CoterieText           names;
  PetscInt             *number;
  float                *confidence, *soft, *score;
  PetscInt             *ends; /* of the predicted edges, which have the scores */
} Export;

/* An extension is a few letters and digits, with a letter first. */
static const char *ExtensionOf(const char path[])
{
  const char *dot = strrchr(path, '.');

  return dot && !strchr(dot, '/') && dot[1] && !CoterieIsDigit(dot[1]) && dot > path && dot[-1] != '/' ? dot + 1 : "";
}

/* Each of these options asks for another table. */
static PetscErrorCode CheckTable(const CoterieOptions *given, Format format)
{
  static const char *const tables[] = {"communities", "soft", "predicted-edges"};
  const char              *chosen = NULL;

  PetscFunctionBegin;
  for (size_t t = 0; t < PETSC_STATIC_ARRAY_LENGTH(tables); t++) {
    if (!CoterieOptionGiven(given, tables[t])) continue;
    PetscCheck(!chosen, given->comm, COTERIE_ERR_INPUT, "--%s and --%s write different tables: give one", chosen,
               tables[t]);
    chosen = tables[t];
  }
  PetscCheck(!chosen || (format != LINES && format != GRAPHML), given->comm, COTERIE_ERR_INPUT,
             "--%s writes tsv, csv or parquet", chosen);
  PetscCheck(!CoterieOptionGiven(given, "predicted-edges") || !CoterieOptionGiven(given, "community"), given->comm,
             COTERIE_ERR_INPUT, "--predicted-edges writes those of all communities, so it takes no --community");
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Under any other extension a file would pass for what it is not. With --format, only those of known formats are
   refused. */
static PetscErrorCode ChooseFormat(Export *export, const char path[])
{
  static const char *const extensions[] = {"|tsv|tab|txt|text|out|dat|labels|part|partition", "csv", "cmty",
                                           "graphml|xml", "parquet|pq"};
  static const char        unwritten[] =
      "h5|hdf5|h5ad|h5mu|loom|zarr|arrow|feather|npy|npz|pkl|pickle|rds|rdata|mat|json|jsonl|xls|xlsx|ods|"
      "gexf|gml|net|clu|mtx|dot|gv|html|svg|png|pdf|db|sqlite|zip|tar|gz|bz2|xz|zst";
  const CoterieOptions *given = export->options;
  const CoterieString   extension = CoterieStringOf(ExtensionOf(path));
  int                   format = CoterieOptionChoice(given, "format");

  PetscFunctionBegin;
  for (int f = TSV; f <= PARQUET && format < 0; f++) format = CoterieIsOneOf(extension, extensions[f]) ? f : -1;
  PetscCheck(format >= 0 && !CoterieIsOneOf(extension, unwritten), given->comm, COTERIE_ERR_INPUT,
             "export does not write .%s: it writes .tsv, .csv for spreadsheets, .cmty, .graphml for Gephi and .parquet",
             extension.bytes);
  PetscCheck(format == PARQUET ? strcmp(path, "-") != 0 : !CoterieIsOneOf(extension, extensions[PARQUET]), given->comm,
             COTERIE_ERR_INPUT, "Parquet goes to a file named .parquet, and no other format does");
  if (format == PARQUET) PetscCall(CoterieParquetFileCheck(given->comm, path));
  export->format = (Format)format;
  export->quoting = format == PARQUET ? COTERIE_QUOTE_CSV
                    : format == CSV   ? COTERIE_QUOTE_SPREADSHEET
                                      : COTERIE_QUOTE_TABS;
  const bool rows = CoterieOptionGiven(given, "communities");
  PetscCall(CheckTable(given, export->format));
  PetscCheck(format == GRAPHML || rows || !CoterieOptionGiven(given, "graph"), given->comm, COTERIE_ERR_INPUT,
             "--graph is for --format graphml and for --communities");
  PetscCheck(format == TSV || format == LINES || !CoterieOptionGiven(given, "by-name"), given->comm, COTERIE_ERR_INPUT,
             "--by-name is for tsv and lines; the other formats hold the names anyway");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Load(Export *export)
{
  const CoterieStore *store = &export->result->store;
  int64_t             unmatched;

  PetscFunctionBegin;
  if (export->format == GRAPHML) {
    PetscCall(CoterieResultLoadGraph(export->result, CoterieOptionText(export->options, "graph"), &export->graph));
    PetscCall(CoterieResultMatchPartition(store, export->graph, export->selection, &export->partition, &unmatched));
  } else {
    PetscCall(CoterieResultGetNodes(export->result, &export->graph));
    PetscCall(PetscObjectReference((PetscObject) export->graph));
    PetscCall(CoterieResultReadPartition(store, export->graph, export->selection, &export->partition));
  }
  PetscCheck(!CoterieOptionGiven(export->options, "by-name") || export->graph->hasNames, store->comm, COTERIE_ERR_INPUT,
             "--by-name: %s holds ids, and no names", store->path);
  PetscCheck(!CoterieOptionGiven(export->options, "keep-numbers") ||
                 (export->selection.level < 0 &&
                  CoterieStoreHas(store, CoterieRunMember(export->selection.run, "communities/previous").text)),
             store->comm, COTERIE_ERR_INPUT, "--keep-numbers is for the final partition of a run with --initial");
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A list with an item for each community of the layout, or NULL where the selection has none. */
static PetscErrorCode ReadList(const Export *export, const char member[], CoterieType type, PetscLayout layout,
                               void *values)
{
  const CoterieStore     *store = &export->result->store;
  const CoterieObjectPath path = CoterieRunMember(export->selection.run, member);

  PetscFunctionBegin;
  if (export->selection.level >= 0 || !CoterieStoreHas(store, path.text)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(CoterieStoreExpect(store, path.text, layout->N, 0));
  PetscCall(PetscMalloc((layout->n + 1) * CoterieTypeSize(type), values));
  PetscCall(CoterieStoreRead(store, path.text, type, layout->rstart, layout->n, *(void **)values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A matrix of the selected run that only some runs store. `how` names those. */
static PetscErrorCode FindMatrix(const Export *export, const char member[], const char how[],
                                 const CoterieObject **matrix)
{
  const CoterieStore *store = &export->result->store;

  PetscFunctionBegin;
  *matrix = CoterieCatalogFind(&store->catalog, CoterieRunMember(export->selection.run, member).text);
  PetscCheck(*matrix && (*matrix)->width > 0 && (*matrix)->width <= INT_MAX && export->selection.level < 0, store->comm,
             COTERIE_ERR_INPUT,
             "%s has no /%s for this run: that comes from --method clusternet %s; after --refine it is in --run 0",
             store->path, member, how);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadShares(Export *export, CoterieNodeLabels *labels)
{
  const CoterieStore  *store = &export->result->store;
  const PetscLayout    layout = export->graph->layout;
  const CoterieObject *soft = NULL;

  PetscFunctionBegin;
  PetscCall(FindMatrix(export, "soft", "--soft", &soft));
  PetscCall(CoterieStoreExpect(store, soft->path.text, layout->N, soft->width));
  PetscCall(PetscMalloc1(layout->n * soft->width + 1, &export->soft));
  PetscCall(CoterieStoreRead(store, soft->path.text, COTERIE_FLOAT32, layout->rstart * soft->width,
                             layout->n * soft->width, export->soft));
  labels->soft = export->soft;
  labels->softWidth = (int)soft->width;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadPredictedEdges(Export *export, CoterieEdgeScores *edges)
{
  const CoterieStore     *store = &export->result->store;
  const CoterieObjectPath scores = CoterieRunMember(export->selection.run, "predicted_edges/score");
  const CoterieObject    *ends = NULL;
  int64_t                 start, count;
  bool                    outside = false;

  PetscFunctionBegin;
  PetscCall(FindMatrix(export, "predicted_edges/ends", "--baseline two-stage", &ends));
  PetscCall(CoterieStoreExpect(store, ends->path.text, ends->rows, 2));
  PetscCall(CoterieStoreExpect(store, scores.text, ends->rows, 0));
  CoterieStoreEvenSlice(store, ends->rows, &start, &count);
  PetscCall(PetscMalloc1(2 * count + 1, &export->ends));
  PetscCall(PetscMalloc1(count + 1, &export->score));
  PetscCall(CoterieStoreRead(store, ends->path.text, COTERIE_PETSC_INT, 2 * start, 2 * count, export->ends));
  PetscCall(CoterieStoreRead(store, scores.text, COTERIE_FLOAT32, start, count, export->score));
  for (int64_t e = 0; e < 2 * count; e++) outside |= export->ends[e] < 0 || export->ends[e] >= export->graph->layout->N;
  PetscCall(CoterieStoreRefuseIf(store, outside, ends->path.text, "a node is out of range"));
  *edges = (CoterieEdgeScores){count, export->ends, export->score};
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode WriteCommunities(Export *export, const CoterieNodeLabels *labels, CoterieTextFile *file)
{
  const CoteriePartition partition = export->partition;

  PetscFunctionBegin;
  PetscCall(CoterieResultLoadCommunities(export->result, export->selection, CoterieOptionText(export->options, "graph"),
                                         &export->communities));
  const PetscLayout layout = export->communities.layout;
  PetscCheck(layout->N == partition->count, file->comm, COTERIE_ERR_INPUT,
             "%s is damaged: its communities do not fit its labels", export->result->path);
  PetscCall(ReadList(export, "communities/confidence", COTERIE_FLOAT32, layout, &export->confidence));
  if (CoterieOptionGiven(export->options, "keep-numbers"))
    PetscCall(
        CoterieResultReadLastingNumbers(&export->result->store, export->selection.run, layout, &export->number, NULL));
  if (partition->hasNames) PetscCall(CoterieTextRedistribute(file->comm, &partition->names, layout->n));
  const CoterieCommunityTable table = {&export->communities, export->confidence,
                                       partition->hasNames ? &partition->names : NULL, export->number};
  PetscCall(CoterieCommunitiesWrite(&table, export->graph, labels, export->quoting, file));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Gives each node its community's name, its lasting number and its confidence, where there are any. */
static PetscErrorCode Annotate(Export *export, CoterieNodeLabels *labels)
{
  const CoteriePartition partition = export->partition;
  const CoterieStore    *store = &export->result->store;

  PetscFunctionBegin;
  if (partition->hasNames && !labels->cover && !CoterieOptionGiven(export->options, "numbers")) {
    PetscCall(CoterieNamesFetch(store->comm, &partition->names, partition->n, partition->community, &export->names));
    labels->communityNames = &export->names;
  }
  if (export->quoting != COTERIE_QUOTE_TABS)
    PetscCall(ReadList(export, "nodes/confidence", COTERIE_FLOAT32, export->graph->layout, &export->confidence));
  labels->confidence = export->confidence;
  if (!CoterieOptionGiven(export->options, "keep-numbers")) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscLayoutCreateFromSizes(store->comm, PETSC_DECIDE, partition->count, 1, &export->even));
  PetscCall(CoterieResultReadLastingNumbers(store, export->selection.run, export->even, &export->number, NULL));
  PetscCall(CoterieLayoutFetchShared(export->even, sizeof(PetscInt), export->number, partition->n, partition->community,
                                     partition->community));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode WriteNodes(Export *export, CoterieNodeLabels *labels, CoterieTextFile *file)
{
  PetscFunctionBegin;
  PetscCall(Annotate(export, labels));
  if (export->quoting != COTERIE_QUOTE_TABS || labels->softWidth)
    PetscCall(CoterieLabelsWriteTable(labels, export->quoting, file));
  else if (export->format == TSV) PetscCall(CoterieLabelsWriteTsv(labels, file));
  else if (export->format == LINES) PetscCall(CoterieLabelsWriteLines(labels, file));
  else PetscCall(CoterieLabelsWriteGraphml(labels, export->graph, file));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Run(Export *export, const char result[], CoterieGuard *guard)
{
  const CoterieOptions *options = export->options;
  const char           *path = CoterieOptionGiven(options, "o") ? CoterieOptionText(options, "o") : "-";
  const int64_t   only = CoterieOptionGiven(options, "community") ? CoterieOptionInteger(options, "community") : -1;
  CoterieTextFile file;

  PetscFunctionBegin;
  PetscCall(CoterieGuardStart(options, 1, &result, guard));
  PetscCall(ChooseFormat(export, path));
  PetscCall(CoterieResultOpen(options->comm, result, &export->result));
  PetscCall(Load(export));
  const CoterieGraph     graph = export->graph;
  const CoteriePartition partition = export->partition;
  const CoterieIds       names = {.kind = COTERIE_IDS_TEXT, .text = graph->names};
  PetscCheck(only < (CoterieOptionGiven(options, "keep-numbers") ? PETSC_MAX_INT : partition->count), options->comm,
             COTERIE_ERR_INPUT, "%s has no community %" PRId64 ": its %" PetscInt_FMT " are numbered from 0", result,
             only, partition->count);
  CoterieNodeLabels labels = {
      .layout = graph->layout,
      .ids = CoterieOptionGiven(options, "by-name") ? &names : &graph->ids,
      .names = graph->hasNames ? &graph->names : NULL,
      .bipartite = graph->bipartite,
      .side = graph->side,
      .community = partition->community,
      .cover = partition->cover.offset && !CoterieOptionGiven(options, "strongest") ? &partition->cover : NULL,
      .only = (PetscInt)only,
      .amongShards = strcmp(path, "-") != 0 && CoterieGuardIsAmongSources(guard, path)};
  CoterieEdgeScores predicted = {0};
  if (CoterieOptionGiven(options, "soft")) PetscCall(ReadShares(export, &labels));
  if (CoterieOptionGiven(options, "predicted-edges")) PetscCall(ReadPredictedEdges(export, &predicted));
  PetscCall(CoterieTextFileOpen(options->comm, path, CoterieOptionGiven(options, "force"), &file));
  if (CoterieOptionGiven(options, "communities")) PetscCall(WriteCommunities(export, &labels, &file));
  else if (predicted.ends)
    PetscCall(CoterieEdgeScoresWrite(&predicted, labels.ids, graph->layout, export->quoting, &file));
  else PetscCall(WriteNodes(export, &labels, &file));
  PetscCall(export->format == PARQUET ? CoterieParquetFileCommit(&file, graph->ids.kind)
                                      : CoterieTextFileCommit(&file));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieWorkflowExport(const CoterieOptions *options, const char result[])
{
  Export export = {.options = options, .selection = CoterieSelectionOf(options)};
  CoterieGuard guard;

  PetscFunctionBegin;
  const PetscErrorCode outcome = CoterieGuardClose(&guard, Run(&export, result, &guard));
  PetscCall(PetscFree(export.confidence));
  PetscCall(PetscFree(export.number));
  PetscCall(PetscFree(export.soft));
  PetscCall(PetscFree(export.score));
  PetscCall(PetscFree(export.ends));
  PetscCall(CoterieTextClear(&export.names));
  PetscCall(PetscLayoutDestroy(&export.even));
  PetscCall(CoterieCommunitiesClear(&export.communities));
  PetscCall(CoteriePartitionDestroy(&export.partition));
  PetscCall(CoterieGraphDestroy(&export.graph));
  PetscCall(CoterieResultDestroy(&export.result));
  PetscCall(outcome);
  PetscFunctionReturn(PETSC_SUCCESS);
}
