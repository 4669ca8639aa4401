/* The comment at the top of a table that tells coterie's readers what they cannot see from the rows. Other programs
   may not expect a comment, so a file has one only where it would be misread without. */
#pragma once

#include "io/text/print.h"
#include "io/text/sample.h"
#include "io/text/text_file.h"

/* Collective. Writes what any rank declares, and adds COTERIE_QUOTE_ESCAPED to `quoting` if either text needs it. The
   texts may be NULL. */
PetscErrorCode CoterieDeclarationWrite(CoterieTextFile *file, CoterieDeclared declared, const CoterieText *first,
                                       const CoterieText *second, CoterieQuoting *quoting);

/* Collective. Whether a reader would take one of these ids for a slip, or for another id. */
PetscErrorCode CoterieIdsNeedVerbatim(MPI_Comm comm, const CoterieIds *ids, bool *verbatim);

/* Collective. What comes before the header of a table of nodes: that comment and, for a spreadsheet that would garble
   this rank's `accents`, a byte-order mark. Plain CSV gets neither. */
PetscErrorCode CoterieTableBegin(CoterieTextFile *file, bool accents, const CoterieText *ids, CoterieQuoting *quoting);

/* Not collective. For a quoting that has not been given escapes. */
static inline char CoterieSeparatorOf(CoterieQuoting quoting)
{
  return quoting == COTERIE_QUOTE_TABS ? '\t' : ',';
}
