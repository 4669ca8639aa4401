/* Checkpoints. Every array is indexed by position, so a run can go on with any number of ranks. */
#include "methods/leiden/search.h"

enum { STEP, TRACE_LENGTH, HAS_PASS, SWEEP, MOVED_LAST, KEPT_ENTRIES, COUNTERS };

static PetscErrorCode MemberName(int member, char name[32])
{
  return PetscSNPrintf(name, 32, "leiden/member%d", member);
}

static PetscErrorCode SavePass(const CoteriePassState *state, CoterieBundle *bundle)
{
  const CoterieLocal n = state->labeling->level->n;
  PetscInt          *ids;

  PetscFunctionBegin;
  PetscCall(CoterieSolutionSave(&state->below, "leiden/below", bundle));
  PetscCall(CoterieLabelingGetIds(state->labeling, &ids));
  PetscCall(CoterieBundleAppend(bundle, "leiden/community", COTERIE_PETSC_INT, COTERIE_DISTRIBUTED, n, 0, ids));
  PetscCall(CoterieBundleAppend(bundle, "leiden/active", COTERIE_UINT8, COTERIE_DISTRIBUTED, n, 0, state->active));
  PetscCall(PetscFree(ids));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Save(CoterieSearch *search, const CoteriePassState *state)
{
  const int64_t counters[COUNTERS] = {search->step,          CoterieBufferCount(&search->trace, double),
                                      search->stepIsOnePass, state->sweep,
                                      state->movedLast,      state->keptEntries};
  CoterieBundle bundle = {0};
  char          name[32];

  PetscFunctionBegin;
  PetscCall(CoterieBundleAppend(&bundle, "leiden/counters", COTERIE_INT64, COTERIE_REPLICATED, COUNTERS, 0, counters));
  PetscCall(CoterieBundleAppend(&bundle, "leiden/trace", COTERIE_FLOAT64, COTERIE_REPLICATED, counters[TRACE_LENGTH], 0,
                                search->trace.data));
  for (int m = 0; m < search->plan.members; m++) {
    PetscCall(MemberName(m, name));
    PetscCall(CoterieSolutionSave(&search->member[m], name, &bundle));
  }
  if (search->stepIsOnePass) PetscCall(SavePass(state, &bundle));
  PetscCall(CoterieDetectorCheckpoint(search->detector, &bundle));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieSearchPause(CoterieSearch *search, const CoteriePassState *state)
{
  bool due = false;

  PetscFunctionBegin;
  if (search->deadline && !search->late) {
    search->late = MPI_Wtime() > search->deadline;
    PetscCall(CoterieAny(search->graph->comm, &search->late));
  }
  if (search->detector) PetscCall(CoterieDetectorCheckpointDue(search->detector, &due));
  else PetscCall(CoterieStopCheck(search->graph->comm));
  if (due) PetscCall(Save(search, state));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GetCounters(const CoterieSearch *search, int64_t counters[COUNTERS])
{
  return CoterieBundleGet(search->graph->comm, &search->detector->resumed, "leiden/counters", COTERIE_INT64, COUNTERS,
                          0, counters);
}

PetscErrorCode CoterieSearchResume(CoterieSearch *search)
{
  const CoterieBundle *bundle = &search->detector->resumed;
  int64_t              counters[COUNTERS];
  char                 name[32];

  PetscFunctionBegin;
  PetscCall(GetCounters(search, counters));
  search->step = counters[STEP];
  search->resumesPass = counters[HAS_PASS];
  PetscCall(CoterieBufferReserve(&search->trace, search->trace.size = counters[TRACE_LENGTH] * sizeof(double)));
  PetscCall(CoterieBundleGet(search->graph->comm, bundle, "leiden/trace", COTERIE_FLOAT64, counters[TRACE_LENGTH], 0,
                             search->trace.data));
  for (int m = 0; m < search->plan.members; m++) {
    PetscCall(MemberName(m, name));
    PetscCall(CoterieSolutionLoad(search->graph->layout, bundle, name, &search->member[m]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieSearchResumePass(CoterieSearch *search, CoterieLevel *level, PetscInt *ids[],
                                       CoteriePassState *state)
{
  CoterieBundle *bundle = &search->detector->resumed;
  MPI_Comm       comm = search->graph->comm;
  int64_t        counters[COUNTERS];

  PetscFunctionBegin;
  PetscCall(GetCounters(search, counters));
  state->sweep = counters[SWEEP];
  state->movedLast = counters[MOVED_LAST];
  state->keptEntries = counters[KEPT_ENTRIES];
  PetscCall(CoterieSolutionLoad(search->graph->layout, bundle, "leiden/below", &state->below));
  if (state->below.depth)
    PetscCall(CoterieSolutionContract(&state->below, state->below.depth, &search->top, &(PetscInt *){NULL}, level));
  const CoterieLocal n = state->below.depth ? level->n : search->top.n;
  PetscCall(PetscMalloc1(n + 1, ids));
  PetscCall(PetscMalloc1(n + 1, &state->active));
  PetscCall(CoterieBundleGet(comm, bundle, "leiden/community", COTERIE_PETSC_INT, n, 0, *ids));
  PetscCall(CoterieBundleGet(comm, bundle, "leiden/active", COTERIE_UINT8, n, 0, state->active));
  PetscCall(CoterieBundleClear(bundle));
  search->resumesPass = false;
  PetscFunctionReturn(PETSC_SUCCESS);
}
