#include "graph/components.h"
#include "io/store/stored.h"
#include "workflow/guard.h"
#include "workflow/result.h"

static PetscErrorCode DescribeShape(json_t *summary, CoterieGraph graph)
{
  enum { ISOLATED, COMPONENTS, COUNTS };
  int64_t   counts[COUNTS] = {0}, mostNeighbors = 0;
  PetscInt *component;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(graph->n, &component));
  PetscCall(CoterieGraphComponents(graph, NULL, component));
  for (CoterieLocal i = 0; i < graph->n; i++) {
    counts[ISOLATED] += graph->degree[i] == 0;
    counts[COMPONENTS] += component[i] == graph->layout->rstart + i;
    mostNeighbors = PetscMax(mostNeighbors, CoterieRowsLength(graph->rows, i));
  }
  PetscCall(PetscFree(component));
  PetscCall(CoterieAllreduce(graph->comm, counts, COUNTS, MPI_INT64_T, MPI_SUM));
  PetscCall(CoterieAllreduce(graph->comm, &mostNeighbors, 1, MPI_INT64_T, MPI_MAX));
  CoterieSummarySetInteger(summary, "isolated", counts[ISOLATED]);
  CoterieSummarySetInteger(summary, "components", counts[COMPONENTS]);
  CoterieSummarySetInteger(summary, "most_neighbors", mostNeighbors);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DescribeGraph(const CoterieOptions *options, int count, const char *const paths[],
                                    json_t *summary)
{
  const double started = MPI_Wtime();
  CoterieGraph graph;
  uint64_t     checksum;

  PetscFunctionBegin;
  PetscCall(CoterieLoadGraph(options, count, paths, NULL, &graph));
  const double read = MPI_Wtime();
  CoterieSummarySetText(summary, "kind", "graph");
  PetscCall(CoterieGraphSummarize(graph, summary));
  CoterieSummaryShow(summary, "self_loops");
  CoterieSummaryShow(summary, "weighted");
  CoterieSummarySetReal(summary, "total_weight", graph->totalDegree / 2);
  PetscCall(DescribeShape(summary, graph));
  CoterieSummarySetText(summary, "ids", graph->ids.kind == COTERIE_IDS_TEXT ? "text" : "integer");
  json_object_set_new(summary, "names", json_boolean(graph->hasNames));
  PetscCall(CoterieGraphGetChecksum(graph, &checksum));
  CoterieSummarySetChecksum(summary, "checksum", checksum);
  PetscCall(CoterieSummaryAddCost(options->comm, summary, started, json_pack("{s:f}", "read", read - started)));
  PetscCall(CoterieGraphDestroy(&graph));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Copies those of the attributes that exist. A name starts with its type: t for text, i for integer, r for real. */
static void CopyAttributes(const CoterieStore *store, const char object[], const char *const names[], json_t *summary)
{
  int64_t integer;
  double  real;

  for (; *names; names++) {
    const char type = **names, *name = *names + 2;

    if (type == 't' && CoterieStoreText(store, object, name)[0])
      CoterieSummarySetText(summary, name, CoterieStoreText(store, object, name));
    if (type == 'i' && CoterieCatalogInteger(&store->catalog, object, name, &integer))
      CoterieSummarySetInteger(summary, name, integer);
    if (type == 'r' && CoterieCatalogReal(&store->catalog, object, name, &real))
      CoterieSummarySetReal(summary, name, real);
  }
}

static void DescribeRuns(const CoterieStore *store, json_t *summary)
{
  static const char *const method[] = {"t method", "i before_refine", NULL};
  static const char *const scores[] = {"r resolution", "i communities", "r quality",           "r modularity",
                                       "r nmi",        "r onmi",        "r nmi_with_previous", NULL};
  json_t                  *rows = json_array();

  for (int number = 0; number < CoterieResultRunCount(store); number++) {
    json_t *row = json_pack("{s:i}", "run", number);

    CopyAttributes(store, CoterieRunMember(number, "").text, method, row);
    CopyAttributes(store, CoterieRunMember(number, "partition").text, scores, row);
    CoterieSummarySetInteger(row, "levels", CoterieResultLevelCount(store, number));
    if (json_equal(json_object_get(row, "quality"), json_object_get(row, "modularity")))
      CoterieSummaryHide(row, "quality");
    json_array_append_new(rows, row);
  }
  CoterieSummarySetInteger(summary, "chosen_run", CoterieStoreInteger(store, "runs", "chosen", 0));
  json_object_set_new(summary, "runs", rows);
}

/* A result of release 0.1 stores no level's size or score. */
static PetscErrorCode DescribeLevels(CoterieResult result, json_t *summary)
{
  const CoterieStore *store = &result->store;
  json_t             *rows = json_array();

  PetscFunctionBegin;
  json_object_set_new(summary, "levels", rows);
  for (int level = 0; level < CoterieResultLevelCount(store, COTERIE_CHOSEN_RUN); level++) {
    json_t          *row = json_pack("{s:i}", "level", level);
    CoteriePartition partition;
    int64_t          count;
    double           modularity;

    json_array_append_new(rows, row);
    if (CoterieStoreHas(store, "hierarchy/count")) {
      PetscCall(CoterieStoreRead(store, "hierarchy/count", COTERIE_INT64, level, 1, &count));
      PetscCall(CoterieStoreRead(store, "hierarchy/modularity", COTERIE_FLOAT64, level, 1, &modularity));
      CoterieSummarySetInteger(row, "communities", count);
      CoterieSummarySetReal(row, "modularity", modularity);
      continue;
    }
    PetscCall(CoterieResultLoadPartition(result, PETSC_DECIDE, level, &partition));
    CoterieSummarySetInteger(row, "communities", partition->count);
    PetscCall(CoteriePartitionDestroy(&partition));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieResultSummarize(CoterieResult result, CoterieSummary summary)
{
  static const char *const run[] = {"t graph",    "t graph_options", "t graph_checksum", "i nodes",  "i edges",
                                    "i directed", "i bipartite",     "i signed",         "t method", "t options",
                                    "i seed",     "i ranks",         "t stop_reason",    NULL};
  static const char *const scores[] = {
      "i communities",  "t objective", "r quality", "r modularity", "r resolution", "r coverage", "r conductance",
      "i disconnected", "r nmi",       "r ari",     "r onmi",       "t checksum",   NULL};
  static const char *const parts[] = {"nodes/name", "nodes/confidence", "hierarchy",        "cover",
                                      "soft",       "embedding",        "communities/name", "communities/previous"};
  static const char *const notes[] = {"consensus", "confidence", "null_models", "null_quality", "z_score"};
  const CoterieStore      *store = &result->store;
  json_t                  *held = json_array();
  int64_t                  nodes;
  double                   value;

  PetscFunctionBegin;
  CopyAttributes(store, "", run, summary);
  CopyAttributes(store, "partition", scores, summary);
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(parts); i++) {
    if (CoterieStoreHas(store, parts[i])) json_array_append_new(held, json_string(parts[i]));
  }
  if (json_array_size(held)) json_object_set(summary, "also_holds", held);
  json_decref(held);
  PetscCall(CoterieStoreGetLength(store, "partition/community", &nodes));
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(notes); i++) {
    const CoterieObjectPath path = CoterieObjectPathFormat("summary/%s", notes[i]);

    if (!CoterieStoreHas(store, path.text)) continue;
    PetscCall(CoterieStoreRead(store, path.text, COTERIE_FLOAT64, 0, 1, &value));
    CoterieSummarySetReal(summary, notes[i], value);
  }
  if (CoterieStoreHas(store, "runs")) DescribeRuns(store, summary);
  if (summary && CoterieResultLevelCount(store, COTERIE_CHOSEN_RUN)) PetscCall(DescribeLevels(result, summary));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DescribeArrays(const CoterieStore *store, json_t *summary)
{
  json_t *rows = json_array();

  PetscFunctionBegin;
  for (int64_t i = 0; i < CoterieCatalogCount(&store->catalog); i++) {
    const CoterieObject *object = CoterieCatalogAt(&store->catalog, i);

    if (!CoterieObjectIsArray(object)) continue;
    json_t *row = json_object();
    json_array_append_new(rows, row);
    CoterieSummarySetText(row, "array", object->path.text);
    CoterieSummarySetInteger(row, "rows", object->rows);
    CoterieSummarySetInteger(row, "columns", PetscMax(object->width, 1));
  }
  json_object_set_new(summary, "arrays", rows);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Verify(const CoterieStore *store, const char kind[], json_t *summary)
{
  static const char *const versions[] = {"i format_version", "t coterie_version", NULL};
  bool                     complete;

  PetscFunctionBegin;
  PetscCall(CoterieStoreVerify(store, &complete));
  CoterieSummarySetText(summary, "kind", kind);
  CopyAttributes(store, "", versions, summary);
  json_object_set_new(summary, "verified", json_boolean(complete));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieWorkflowInfo(const CoterieOptions *options, int count, const char *const paths[],
                                   CoterieSummary summary)
{
  static const char *const kinds[] = {
      [COTERIE_STORED_RESULT] = "result", [COTERIE_STORED_CHECKPOINT] = "checkpoint", [COTERIE_STORED_MODEL] = "model"};
  CoterieStoredKind kind;
  CoterieGuard      guard;
  CoterieResult     result = NULL;
  CoterieStore      store;

  PetscFunctionBegin;
  PetscCall(CoterieGuardClose(&guard, CoterieGuardStart(options, 0, NULL, &guard)));
  PetscCall(CoterieStoredIdentify(options->comm, paths[0], &kind));
  if (!kinds[kind]) PetscFunctionReturn(DescribeGraph(options, count, paths, summary));
  PetscCheck(count == 1, options->comm, COTERIE_ERR_INPUT, "%s is a %s, and info describes one at a time", paths[0],
             kinds[kind]);
  for (const CoterieOption *option = CoterieReadOptions; option->name; option++)
    PetscCheck(!CoterieOptionGiven(options, option->name), options->comm, COTERIE_ERR_INPUT,
               "--%s is for graphs, and %s is a %s", option->name, paths[0], kinds[kind]);
  PetscCall(kind == COTERIE_STORED_RESULT ? CoterieResultOpen(options->comm, paths[0], &result)
                                          : CoterieStoreOpen(options->comm, paths[0], kind, &store));
  PetscErrorCode outcome = Verify(result ? &result->store : &store, kinds[kind], summary);
  if (!outcome) outcome = result ? CoterieResultSummarize(result, summary) : DescribeArrays(&store, summary);
  PetscCall(result ? CoterieResultDestroy(&result) : CoterieStoreClose(&store, PETSC_SUCCESS));
  PetscCall(outcome);
  PetscFunctionReturn(PETSC_SUCCESS);
}
