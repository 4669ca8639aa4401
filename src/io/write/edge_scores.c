#include "io/write/edge_scores.h"

#include "graph/idfetch.h"
#include "io/write/declaration.h"

typedef struct {
  const CoterieEdgeScores *edges;
  CoterieIds               ids; /* of the ends */
  CoterieQuoting           quoting;
  char                     separator;
} Table;

static PetscErrorCode PrintEdge(const void *context, int64_t edge, CoterieBuffer *text)
{
  const Table *table = context;
  char         digits[32];

  PetscFunctionBegin;
  for (int end = 0; end < 2; end++)
    PetscCall(
        CoteriePrintId(text, &table->ids, NULL, (CoterieLocal)(2 * edge + end), table->quoting, table->separator));
  PetscCall(CoterieBufferAppend(text, digits, snprintf(digits, sizeof(digits), "%.7g\n", table->edges->score[edge])));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Write(Table *table, const CoterieIds *ids, CoterieTextFile *file)
{
  PetscFunctionBegin;
  PetscCall(CoterieTableBegin(file, !CoterieTextIsAscii(&ids->text), &ids->text, &table->quoting));
  PetscCall(CoterieTextFileWrite(file, table->separator == ',' ? "source,target,score\n" : "source\ttarget\tscore\n"));
  PetscCall(CoterieTextFileWriteItems(file, table->edges->count, PrintEdge, table));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieEdgeScoresWrite(const CoterieEdgeScores *edges, const CoterieIds *ids, PetscLayout layout,
                                      CoterieQuoting quoting, CoterieTextFile *file)
{
  Table table = {edges, .quoting = quoting, .separator = CoterieSeparatorOf(quoting)};

  PetscFunctionBegin;
  PetscCall(CoterieIdsFetch(ids, layout, 2 * edges->count, edges->ends, &table.ids));
  const PetscErrorCode outcome = Write(&table, ids, file);

  PetscCall(CoterieIdsClear(&table.ids));
  PetscCall(outcome);
  PetscFunctionReturn(PETSC_SUCCESS);
}
