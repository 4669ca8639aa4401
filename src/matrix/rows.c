#include "matrix/rows.h"

#include "core/keyset.h"
#include "core/threads.h"

/* Where a position is wider than a local number, each number lands on an earlier position. So the entries go in stages,
   each as long as all before it, and a stage writes only over what is done. */
static void Localize(CoterieKeySet ghosts, PetscInt first, PetscInt n, int64_t entries, PetscInt column[])
{
  for (int64_t start = 0, end; start < entries; start = end) {
    end = sizeof(PetscInt) > sizeof(CoterieLocal) ? PetscClipInterval(2 * start, 1, entries) : entries;
    COTERIE_PARALLEL_FOR(end - start, firstprivate(ghosts))
    for (int64_t e = start; e < end; e++) {
      const CoterieLocal local = (CoterieLocal)CoterieKeySetFindOutside(&ghosts, column[e], first, n);

      memcpy((CoterieLocal *)column + e, &local, sizeof(local));
    }
  }
}

PetscErrorCode CoterieLocalizeColumns(PetscLayout layout, int64_t entries, PetscInt *column[], CoterieLocal *neighbor[],
                                      CoterieLocal *ghostCount, PetscInt *ghost[])
{
  const PetscInt first = layout->rstart, n = layout->n;
  CoterieKeySet  ghosts;

  PetscFunctionBegin;
  PetscCall(CoterieKeySetOpen(&ghosts, 0, layout->N - 1, entries));
  if (n < layout->N) PetscCall(CoterieKeySetAddAll(&ghosts, &CoterieIntegersOver(*column, entries), first, n));
  PetscCall(CoterieKeySetSeal(&ghosts));
  bool tooMany = n + ghosts.count >= COTERIE_LOCAL_MAX;
  PetscCall(CoterieAny(layout->comm, &tooMany));
  PetscCheck(!tooMany, layout->comm, COTERIE_ERR_INPUT, "one rank would hold 2^31 nodes and ghosts: use more ranks");

  if (n < layout->N || sizeof(PetscInt) > sizeof(CoterieLocal)) Localize(ghosts, first, n, entries, *column);
  if (entries) PetscCall(PetscRealloc(entries * sizeof(CoterieLocal), column));
  *neighbor = (CoterieLocal *)*column;
  *column = NULL;
  *ghostCount = (CoterieLocal)ghosts.count;
  PetscCall(PetscMalloc1(ghosts.count, ghost));
  CoterieKeySetListIndices(&ghosts, *ghost);
  PetscCall(CoterieKeySetClose(&ghosts));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieRowsCreate(PetscLayout layout, int64_t *offset[], PetscInt *column[], CoterieRows **rows)
{
  CoterieRows *r;

  PetscFunctionBegin;
  PetscCall(PetscNew(rows));
  r = *rows;
  PetscCall(PetscLayoutReference(layout, &r->layout));
  r->n = (CoterieLocal)layout->n;
  r->offset = *offset;
  *offset = NULL;
  PetscCall(CoterieLocalizeColumns(layout, r->offset[r->n], column, &r->neighbor, &r->ghostCount, &r->ghost));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieRowsDestroy(CoterieRows **rows)
{
  PetscFunctionBegin;
  if (!*rows) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(CoterieRowsResetHalo(*rows));
  PetscCall(PetscFree((*rows)->ghost));
  PetscCall(PetscFree((*rows)->offset));
  PetscCall(PetscFree((*rows)->neighbor));
  PetscCall(PetscLayoutDestroy(&(*rows)->layout));
  PetscCall(PetscFree(*rows));
  PetscFunctionReturn(PETSC_SUCCESS);
}
