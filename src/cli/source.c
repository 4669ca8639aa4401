/* Finding the graph that a result was made from. */
#include "cli/inputs.h"

#include <unistd.h>

enum { LONGEST_RECORD = 1 << 20 };

/* The result has a line for each option, like --name=value. A `substitute` for its graph is mostly the same file in
   another place, where the table of names is not, or else a native copy, which has only weights left to ignore. */
static PetscErrorCode RepeatOptions(const CoterieH5Reader *result, const char substitute[], CoterieOptions *options)
{
  CoterieStoredKind kind = COTERIE_STORED_NOT_HDF5;
  char              recorded[4 * PATH_MAX], *rest;

  PetscFunctionBegin;
  if (substitute) PetscCall(CoterieStoredIdentify(result->comm, substitute, &kind));
  CoterieH5GetText(result, "/", "graph_options", sizeof(recorded), recorded);
  for (char *line = strtok_r(recorded, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
    char       *equals = strchr(line, '=');
    const char *name = line + strspn(line, "-");

    if (equals) *equals = '\0';
    if ((substitute && !strcmp(name, "names")) || (kind == COTERIE_STORED_GRAPH && strcmp(name, "unweighted") != 0))
      continue;
    PetscCall(CoterieOptionsSet(options, name, equals ? equals + 1 : NULL));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadRecorded(const CoterieCall *call, const CoterieH5Reader *result,
                                   const CoterieOptions *options, CoterieGraph *graph)
{
  CoterieBuffer paths = {0};
  char         *recorded, *rest, stored[32];
  uint64_t      checksum;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(LONGEST_RECORD, &recorded));

  CoterieH5GetText(result, "/", "graph", LONGEST_RECORD, recorded);
  bool missing = !recorded[0];
  for (char *path = strtok_r(recorded, "\n", &rest); path; path = strtok_r(NULL, "\n", &rest)) {
    PetscCall(CoterieBufferPush(&paths, &path));
    missing |= !call->rank && access(path, R_OK);
  }
  PetscCall(CoterieAny(call->comm, &missing));
  PetscCheck(!missing, call->comm, COTERIE_ERR_INPUT, "the graph of %s (%.200s) is not here: name it with --graph",
             result->path, recorded);
  CoterieCall reading = *call; /* these files are inputs too */
  reading.argumentCount = (int)CoterieBufferCount(&paths, char *);
  reading.arguments = paths.data;
  PetscCall(CoterieCallCheckFiles(&reading, &call->options));
  PetscCall(CoterieReadGraph(call->comm, reading.argumentCount, reading.arguments, options, NULL, graph));
  PetscCall(CoterieGraphGetChecksum(*graph, &checksum));
  CoterieH5GetText(result, "/", "graph_checksum", sizeof(stored), stored);
  PetscCheck(strtoull(stored, NULL, 16) == checksum, call->comm, COTERIE_ERR_INPUT,
             "%.200s has changed since %s was made: name the graph to use with --graph", recorded, result->path);
  PetscCall(CoterieBufferClear(&paths));
  PetscCall(PetscFree(recorded));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieCallReadGraphOfResult(const CoterieCall *call, const CoterieH5Reader *result, CoterieGraph *graph)
{
  static const CoterieOption checked[] = {{.name = COTERIE_CHECKSUM_FOLLOWS, .kind = COTERIE_FLAG}, {0}};
  const char                *path = CoterieOptionText(&call->options, "graph");
  CoterieOptions             options;

  PetscFunctionBegin;
  PetscCall(CoterieOptionsOpen(call->comm, result->path, &options));
  PetscCall(CoterieOptionsDeclare(&options, CoterieReadOptions));
  PetscCall(RepeatOptions(result, path, &options));
  PetscCall(CoterieOptionsDeclare(&options, checked));
  PetscCall(CoterieOptionsSet(&options, COTERIE_CHECKSUM_FOLLOWS, NULL));
  if (path) PetscCall(CoterieReadGraph(call->comm, 1, &path, &options, NULL, graph));
  else PetscCall(ReadRecorded(call, result, &options, graph));
  PetscCall(CoterieOptionsClose(&options));
  PetscFunctionReturn(PETSC_SUCCESS);
}
