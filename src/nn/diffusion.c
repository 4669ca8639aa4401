#include "nn/diffusion.h"

#include "core/monitor.h"
#include "nn/rows.h"

typedef struct {
  CoterieDiffusion  diffusion;
  int               width;
  CoterieNormalized normalized;
  CoteriePending    product;
  CoterieBlock      start, last, next;
} Work;

static void StepTile(void *context, const CoterieTile *tile)
{
  const Work  *w = context;
  const float  kept = (float)w->diffusion.kept;
  float *const rows = CoterieTileRows(tile, &w->next, w->width);

  CoterieMultiply(tile, &w->product, NULL, rows);
  if (kept > 0) CoterieCombineRows(tile, w->width, kept, CoterieTileRows(tile, &w->start, w->width), 1 - kept, rows);
}

static void Swap(CoterieBlock *a, CoterieBlock *b)
{
  const CoterieBlock first = *a;

  *a = *b;
  *b = first;
}

/* Leaves the result in w->last. */
static PetscErrorCode Run(CoterieDomain *domain, Work *w)
{
  PetscFunctionBegin;
  PetscCall(CoterieNormalizedOpen(domain, w->diffusion.normalization, false, &w->normalized));
  for (int step = 0; step < w->diffusion.steps; step++) {
    PetscCall(CoterieStopCheck(domain->graph->comm));
    PetscCall(CoterieDomainReserve(domain, &w->next, w->width));
    w->product = CoteriePendingProduct(&w->normalized.matrix, w->width, step ? w->last.data : w->start.data);
    PetscCall(CoterieDomainConvolve(domain, &w->product, w->next.data));
    PetscCall(CoterieSweep(&domain->processor, domain->graph->n, StepTile, w));
    Swap(&w->last, &w->next);
    if (w->diffusion.kept == 0) PetscCall(CoterieBlockClear(&w->start));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieDiffuse(CoterieDomain *domain, CoterieDiffusion diffusion, int width, CoterieBlock *z)
{
  Work work = {diffusion, width, .start = *z};

  PetscFunctionBegin;
  if (!diffusion.steps) PetscFunctionReturn(PETSC_SUCCESS);
  const PetscErrorCode status = Run(domain, &work);

  *z = work.last;
  PetscCall(CoterieBlockClear(&work.start));
  PetscCall(CoterieBlockClear(&work.next));
  PetscCall(CoterieNormalizedClose(&work.normalized));
  PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}
