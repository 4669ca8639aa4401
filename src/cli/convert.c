#include "cli/inputs.h"

#include "io/write/graph_file.h"

static const CoterieOption options[] = {
    COTERIE_OPTION_OUTPUT("OUT", "the new file: .h5 (native), .tsv or .mtx; - prints an edge list"),
    COTERIE_OPTION_FORCE,
    COTERIE_OPTION_JSON,
    {0}};

/* Whether the text format would drop something that a table of names can keep. */
static PetscErrorCode NeedsNames(CoterieGraph graph, CoterieGraphFormat format, bool *needed)
{
  bool renumbers = graph->ids.kind != COTERIE_IDS_SIGNED;

  for (CoterieLocal i = 0; i < graph->n && !renumbers; i++)
    renumbers = graph->ids.number[i] != graph->layout->rstart + i + 1;
  *needed = format != COTERIE_GRAPH_NATIVE && (graph->hasNames || (format == COTERIE_GRAPH_MATRIX_MARKET && renumbers));
  return CoterieAny(graph->comm, needed);
}

static PetscErrorCode Write(CoterieCall *call, CoterieGraph graph, const char path[], CoterieGraphFormat format)
{
  const bool force = CoterieOptionGiven(&call->options, "force"), numbered = format == COTERIE_GRAPH_MATRIX_MARKET;
  char       namesPath[PATH_MAX];
  bool       needsNames = false;

  PetscFunctionBegin;
  if (strcmp(path, "-") != 0) PetscCall(NeedsNames(graph, format, &needsNames));
  snprintf(namesPath, sizeof(namesPath), "%s.names", path);
  if (needsNames) PetscCall(CoterieCallCheckOutput(call, namesPath));
  PetscCall(CoterieGraphWrite(graph, path, force, true));
  if (!needsNames) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(CoterieGraphWriteNames(graph, namesPath, force, numbered));
  CoterieSummaryNote(call->summary, "%s. --names %s brings back their %s.",
                     numbered ? "Matrix Market numbers the nodes from 1" : "An edge list holds only the nodes' ids",
                     namesPath, graph->hasNames ? "names" : "ids, as names");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Convert(CoterieCall *call)
{
  const char        *path = CoterieOptionText(&call->options, "o");
  CoterieGraphFormat format;
  CoterieGraph       graph;
  uint64_t           checksum;

  PetscFunctionBegin;
  PetscCheck(path, call->comm, COTERIE_ERR_INPUT, "convert needs -o OUT, ending in .h5, .tsv or .mtx");
  PetscCheck(strcmp(path, "-") != 0 || !CoterieOptionGiven(&call->options, "json"), call->comm, COTERIE_ERR_INPUT,
             "--json and -o - cannot share standard output");
  PetscCall(CoterieGraphFormatOf(call->comm, path, &format));
  PetscCall(CoterieCallReadGraph(call, call->argumentCount, NULL, &graph));
  const double read = MPI_Wtime();
  CoterieCallDescribeGraph(call, graph);
  PetscCall(Write(call, graph, path, format));
  PetscCall(CoterieGraphGetChecksum(graph, &checksum));
  CoterieSummarySetChecksum(call->summary, "checksum", checksum);
  PetscCall(CoterieCallDescribeCost(
      call, json_pack("{s:f, s:f}", "read", read - call->started, "write", MPI_Wtime() - read)));
  CoterieSummarySetText(call->summary, "output", path);
  if (!strcmp(path, "-")) json_object_clear(call->summary);
  PetscCall(CoterieGraphDestroy(&graph));
  PetscFunctionReturn(PETSC_SUCCESS);
}

const CoterieCommand CoterieConvertCommand = {
    .name = "convert",
    .arguments = "GRAPH... -o OUT",
    .summary = "write a graph as native HDF5, an edge list or Matrix Market",
    .description = "Writes a graph in another format. The native .h5 holds everything, and loads fastest on any number "
                   "of ranks. Where .tsv or .mtx would drop names or ids, they go to OUT.names, which --names reads.",
    .fewestArguments = 1,
    .mostArguments = INT_MAX,
    .tables = {options, CoterieReadOptions},
    .run = Convert};
