/* A mover's memory, and its part of a checkpoint. */
#include "multilevel/move/move.h"

#include "core/threads.h"
#include "multilevel/level/labels.h"
#include "multilevel/move/sweep.h"

#define SAVED "multilevel/mover/"

enum { SWEEPS, STALE_ENTRIES, CHECKS, GAIN, LAST_GAIN, NUMBERS };
static const char *const numberName[NUMBERS] = {SAVED "sweeps", SAVED "stale_entries", SAVED "checks", SAVED "gain",
                                                SAVED "last_gain"};

static CoterieMembership *OnHost(const CoterieMover *mover, int64_t node)
{
  return CoterieMembershipAt(mover->memberships, mover->level->sizeCount, node);
}

static PetscErrorCode FetchMemberships(const CoterieMover *mover, int64_t count)
{
  return mover->steps->read(mover, mover->memberships, mover->arrays.decider.memberships,
                            count * CoterieMembershipSize(mover->level->sizeCount));
}

PetscErrorCode CoterieMoverSave(const CoterieMover *mover, CoterieBundle *bundle)
{
  const double       number[NUMBERS] = {(double)mover->sweeps, (double)mover->staleEntries, mover->checks, mover->gain,
                                        mover->lastGain};
  const CoterieLocal n = mover->level->rows->n;
  const int          width = mover->level->sizeCount;
  PetscInt          *label;
  float             *total;

  PetscFunctionBegin;
  PetscCall(FetchMemberships(mover, n));
  PetscCall(mover->steps->read(mover, mover->active, mover->arrays.active, n));
  PetscCall(PetscMalloc2(n, &label, (int64_t)n * width, &total));
  COTERIE_PARALLEL_FOR(n)
  for (int64_t i = 0; i < n; i++) {
    label[i] = OnHost(mover, i)->label;
    for (int s = 0; s < width; s++) total[i * width + s] = OnHost(mover, i)->total[s];
  }
  PetscCall(CoterieBundleAppend(bundle, SAVED "label", COTERIE_PETSC_INT, COTERIE_DISTRIBUTED, n, 0, label));
  PetscCall(CoterieBundleAppend(bundle, SAVED "total", COTERIE_FLOAT32, COTERIE_DISTRIBUTED, n, width, total));
  PetscCall(CoterieBundleAppend(bundle, SAVED "active", COTERIE_UINT8, COTERIE_DISTRIBUTED, n, 0, mover->active));
  for (int i = 0; i < NUMBERS; i++)
    PetscCall(CoterieBundleAppend(bundle, numberName[i], COTERIE_FLOAT64, COTERIE_REPLICATED, 1, 0, &number[i]));
  PetscCall(PetscFree2(label, total));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Load(CoterieMover *mover, const CoterieBundle *bundle)
{
  const CoterieLocal n = mover->level->rows->n;
  const int          width = mover->level->sizeCount;
  MPI_Comm           comm = CoterieLevelComm(mover->level);
  double             number[NUMBERS];
  PetscInt          *label;
  float             *total;

  PetscFunctionBegin;
  PetscCall(PetscMalloc2(n, &label, (int64_t)n * width, &total));
  PetscCall(CoterieBundleGet(comm, bundle, SAVED "label", COTERIE_PETSC_INT, n, 0, label));
  PetscCall(CoterieBundleGet(comm, bundle, SAVED "total", COTERIE_FLOAT32, n, width, total));
  PetscCall(CoterieBundleGet(comm, bundle, SAVED "active", COTERIE_UINT8, n, 0, mover->active));
  for (int i = 0; i < NUMBERS; i++)
    PetscCall(CoterieBundleGet(comm, bundle, numberName[i], COTERIE_FLOAT64, 1, 0, &number[i]));
  for (int64_t i = 0; i < n; i++) {
    OnHost(mover, i)->label = label[i];
    for (int s = 0; s < width; s++) OnHost(mover, i)->total[s] = total[i * width + s];
  }
  PetscCall(PetscFree2(label, total));
  mover->sweeps = (int64_t)number[SWEEPS];
  mover->staleEntries = (int64_t)number[STALE_ENTRIES];
  mover->checks = number[CHECKS] != 0;
  mover->gain = number[GAIN];
  mover->lastGain = number[LAST_GAIN];
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Each node starts with its own sizes as its community's totals. Returns the greatest sum of a node's sizes. */
static double SetMemberships(const CoterieMover *mover, const PetscInt label[])
{
  const CoterieLevel *level = mover->level;
  const int           count = level->sizeCount;
  const size_t        size = CoterieMembershipSize(count);
  char *const         memberships = mover->memberships;
  const int64_t      *sizes = level->size;
  float               largest = 0;

  /* A membership's padding travels with it. */
  if (size > sizeof(PetscInt) + count * sizeof(float)) CoterieFill(memberships, 0, level->rows->n * size);
  COTERIE_PARALLEL_FOR(level->rows->n, reduction(max : largest))
  for (int64_t i = 0; i < level->rows->n; i++) {
    CoterieMembership *membership = CoterieMembershipAt(memberships, count, i);
    float              sum = 0;

    CoterieAssert(label[i] >= 0 && label[i] < CoterieLevelNodes(level));
    membership->label = label[i];
    for (int s = 0; s < count; s++) {
      membership->total[s] = (float)sizes[i * count + s];
      sum += fabsf(membership->total[s]);
    }
    largest = PetscMax(largest, sum);
  }
  return largest;
}

PetscErrorCode CoterieMoverOpen(const CoterieLevel *level, const CoterieObjective *objective,
                                const CoterieMoveRules *rules, const PetscInt label[], const CoterieBundle *saved,
                                CoterieMover *mover)
{
  const CoterieRows *rows = level->rows;
  PetscInt           bound = CoterieLevelNodes(level);

  PetscFunctionBegin;
  CoterieAssert(level->blocks.start && objective->sizeCount == level->sizeCount);
  *mover = (CoterieMover){.level = level, .steps = level->backend->moving};
  PetscCall(PetscCommDuplicate(CoterieLevelComm(level), &mover->relayComm, &mover->relayTag));
  PetscCall(
      PetscMalloc((rows->n + rows->ghostCount + 1) * CoterieMembershipSize(level->sizeCount), &mover->memberships));
  PetscCall(PetscMalloc1(rows->n + 1, &mover->active));
  PetscCall(PetscMalloc1(level->blocks.count, &mover->visit));
  if (!rules->alone) PetscCall(CoterieBoundLabels(level, label, &bound));
  const double largestSize = SetMemberships(mover, label);
  if (saved) PetscCall(Load(mover, saved));
  mover->arrays = (CoterieMoverArrays){.rows = CoterieLevelRowsOf(level),
                                       .decider = {*objective, *rules, .first = rows->layout->rstart, .labels = bound,
                                                   .size = level->size, .memberships = mover->memberships},
                                       .pinned = level->pinned,
                                       .cachedChange = (float)level->tuning->cachedChange,
                                       .active = mover->active,
                                       .visit = mover->visit};
  PetscCall(mover->steps->open(mover));
  PetscCall(CoterieMoverPrepare(mover, saved != NULL, largestSize));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieMoverClose(CoterieMover *mover, PetscInt label[])
{
  const int64_t seen = mover->level->rows->n + mover->level->rows->ghostCount;
  const int     sizeCount = mover->level->sizeCount;
  char *const   memberships = mover->memberships;

  PetscFunctionBegin;
  PetscCall(FetchMemberships(mover, seen));
  PetscCall(mover->steps->close(mover));
  COTERIE_PARALLEL_FOR(seen)
  for (int64_t i = 0; i < seen; i++) label[i] = CoterieMembershipAt(memberships, sizeCount, i)->label;
  PetscCall(PetscFree(mover->memberships));
  PetscCall(PetscFree(mover->active));
  PetscCall(PetscFree(mover->visit));
  PetscCall(PetscCommDestroy(&mover->relayComm));
  PetscFunctionReturn(PETSC_SUCCESS);
}
