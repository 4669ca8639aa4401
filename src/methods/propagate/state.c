/* A search's checkpoint. H is left out: it is large, and follows from the seeds. */
#include "methods/propagate/search.h"

typedef struct {
  const char   *name;
  CoterieType   type;
  CoterieSpread spread;
  int64_t       rows;
  void         *values;
} Part;

enum { PART_COUNT = 11 };

static void ListParts(CoterieSearch *s, Part parts[PART_COUNT])
{
  const int64_t n = s->graph->n, outcome = sizeof(CoterieOutcome) / sizeof(double);
  const Part    list[PART_COUNT] = {
         {"propagate/place", COTERIE_INT64, COTERIE_REPLICATED, sizeof(s->place) / sizeof(int64_t), &s->place},
         {"propagate/trial_best", COTERIE_FLOAT64, COTERIE_REPLICATED, 1, &s->trialBest},
         {"propagate/current/outcome", COTERIE_FLOAT64, COTERIE_REPLICATED, outcome, &s->current.outcome},
         {"propagate/best/outcome", COTERIE_FLOAT64, COTERIE_REPLICATED, outcome, &s->best.outcome},
         {"propagate/current/label", COTERIE_INT32, COTERIE_DISTRIBUTED, n, s->current.label},
         {"propagate/best/label", COTERIE_INT32, COTERIE_DISTRIBUTED, n, s->best.label},
         {"propagate/label", COTERIE_INT32, COTERIE_DISTRIBUTED, n, s->labels.of},
         {"propagate/seed", COTERIE_INT32, COTERIE_DISTRIBUTED, n, s->seed},
         {"propagate/fallback", COTERIE_INT32, COTERIE_DISTRIBUTED, n, s->fallback},
         {"propagate/pinned", COTERIE_UINT8, COTERIE_DISTRIBUTED, n, s->labels.pinned},
         {"propagate/active", COTERIE_UINT8, COTERIE_DISTRIBUTED, n, s->active}};

  memcpy(parts, list, sizeof(list));
}

static PetscErrorCode CopySeries(const CoterieBundle *from, const char fromPrefix[], CoterieBundle *to,
                                 const char toPrefix[])
{
  const size_t length = strlen(fromPrefix);

  PetscFunctionBegin;
  for (int a = 0; a < CoterieBundleCount(from); a++) {
    const CoterieArray *series = CoterieBundleAt(from, a);
    char                name[sizeof(series->name)];

    if (strncmp(series->name, fromPrefix, length) != 0) continue;
    PetscCall(PetscSNPrintf(name, sizeof(name), "%s%s", toPrefix, series->name + length));
    PetscCall(CoterieBundleAppend(to, name, series->type, series->spread, CoterieArrayRows(series), series->width,
                                  series->values.data));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieSearchSave(CoterieSearch *s, CoterieBundle *state)
{
  Part parts[PART_COUNT];

  PetscFunctionBegin;
  s->place.labelCount = s->labels.count;
  ListParts(s, parts);
  for (const Part *p = parts; p < parts + PART_COUNT; p++)
    PetscCall(CoterieBundleAppend(state, p->name, p->type, p->spread, p->rows, 0, p->values));
  PetscCall(CopySeries(&s->current.trace, "trace/", state, "propagate/current/trace/"));
  PetscCall(CopySeries(&s->best.trace, "trace/", state, "propagate/best/trace/"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieSearchRestore(CoterieSearch *s, const CoterieBundle *state)
{
  Part parts[PART_COUNT];

  PetscFunctionBegin;
  ListParts(s, parts);
  for (const Part *p = parts; p < parts + PART_COUNT; p++)
    PetscCall(CoterieBundleGet(s->graph->comm, state, p->name, p->type, p->rows, 0, p->values));
  s->labels.count = (int32_t)s->place.labelCount;
  PetscCall(CopySeries(state, "propagate/current/trace/", &s->current.trace, "trace/"));
  PetscCall(CopySeries(state, "propagate/best/trace/", &s->best.trace, "trace/"));
  PetscFunctionReturn(PETSC_SUCCESS);
}
