#include "io/formats/edgetable.h"

#include "io/text/print.h"

enum { LONGEST_CELL = 256 };

static PetscErrorCode PrintRows(const CoterieText *cells, int64_t width, CoterieBuffer *text)
{
  PetscFunctionBegin;
  for (int64_t i = 0; i < CoterieTextCount(cells); i++) {
    CoterieString cell = CoterieTextGet(cells, i);

    cell.length =
        CoterieValidText((CoterieString){cell.bytes, strnlen(cell.bytes, PetscMin(cell.length, LONGEST_CELL))});
    PetscCall(CoteriePrintString(text, cell, COTERIE_QUOTE_TABS, (i + 1) % width ? '\t' : '\n'));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieEdgeTableFindLayout(const CoterieReading *reading, int64_t width, const CoterieText *names,
                                          const CoterieText *cells, CoterieEdgeLayout *layout, CoterieFault *fault)
{
  CoterieReading asText = *reading;
  CoterieLines   printed = {.drained = true}, lines;

  PetscFunctionBegin;
  if (width < 2) {
    CoterieFaultNote(fault, 0, "an edge list needs two columns");
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(PrintRows(names, width, &printed.buffer));
  PetscCall(PrintRows(cells, width, &printed.buffer));
  printed.cursor = printed.buffer.data;
  PetscCall(CoterieLinesCopyHead(&printed, &lines));
  asText.hints = (CoterieTableHints){.separator = '\t',
                                     .decimalMark = '.',
                                     .header = CoterieTextCount(names) ? COTERIE_YES : COTERIE_NO,
                                     .comments = COTERIE_NO};
  PetscCall(CoterieEdgeLayoutFind(&asText, &lines, NULL, layout));
  if (lines.fault.found) CoterieFaultNote(fault, 0, "%s", lines.fault.message);
  else if (PetscMax(layout->source, layout->target) >= width ||
           (layout->weight >= width && CoterieOptionGiven(reading->options, "columns")))
    CoterieFaultNote(fault, 0, "--columns: the table has only %" PRId64 " columns", width);
  if (layout->weight >= width) layout->weight = -1;
  layout->origin.header[0] = '\0';
  PetscCall(CoterieLinesClose(&lines));
  PetscCall(CoterieBufferClear(&printed.buffer));
  PetscFunctionReturn(PETSC_SUCCESS);
}
