#include "multilevel/level/solution.h"

#include "core/threads.h"
#include "multilevel/level/labels.h"
#include "multilevel/level/members.h"

static PetscErrorCode Allocate(const CoterieRows *rows, int depth, CoterieSolution *solution)
{
  PetscFunctionBegin;
  CoterieAssert(depth <= COTERIE_MOST_GROUPINGS);
  *solution = (CoterieSolution){.depth = depth};
  PetscCall(PetscMalloc1(rows->n + rows->ghostCount + 1, &solution->community));
  for (int d = 0; d < depth; d++) PetscCall(PetscMalloc1(rows->n + 1, &solution->finer[d]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CopyFrom(const CoterieRows *rows, int64_t first, const CoterieSolution *solution,
                               CoterieSolution *copy)
{
  PetscFunctionBegin;
  PetscCall(Allocate(rows, solution->depth, copy));
  copy->quality = solution->quality;
  copy->coverage = solution->coverage;
  copy->lateGain = solution->lateGain;
  CoterieCopy(copy->community, solution->community + first, rows->n * sizeof(PetscInt));
  for (int d = 0; d < solution->depth; d++)
    CoterieCopy(copy->finer[d], solution->finer[d] + first, rows->n * sizeof(PetscInt));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieSolutionCreate(const CoterieLevel *level, const PetscInt community[], CoterieSolution *solution)
{
  return CopyFrom(level->rows, 0, &(CoterieSolution){.community = (PetscInt *)community}, solution);
}

PetscErrorCode CoterieSolutionCopy(const CoterieLevel *level, const CoterieSolution *solution, CoterieSolution *copy)
{
  return CopyFrom(level->rows, 0, solution, copy);
}

PetscErrorCode CoterieSolutionKeepOwn(const CoterieLevel *level, CoterieSolution *solution)
{
  CoterieSolution whole = *solution;

  PetscFunctionBegin;
  PetscCall(CopyFrom(level->rows, level->rows->layout->rstart, &whole, solution));
  PetscCall(CoterieSolutionClear(&whole));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieSolutionDropFiner(CoterieSolution *solution)
{
  PetscFunctionBegin;
  for (int d = 0; d < solution->depth; d++) PetscCall(PetscFree(solution->finer[d]));
  solution->depth = 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieSolutionClear(CoterieSolution *solution)
{
  PetscFunctionBegin;
  PetscCall(PetscFree(solution->community));
  PetscCall(CoterieSolutionDropFiner(solution));
  *solution = (CoterieSolution){0};
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieSolutionKeepBetter(CoterieSolution *kept, CoterieSolution *candidate)
{
  PetscFunctionBegin;
  if (candidate->community && (!kept->community || candidate->quality > kept->quality)) {
    const CoterieSolution worse = *kept;

    *kept = *candidate;
    *candidate = worse;
  }
  PetscCall(CoterieSolutionClear(candidate));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* fine[i] = stride * the label of node i's coarse node. */
static PetscErrorCode ProjectLabels(CoterieLocal n, const PetscInt coarse[], const CoterieLocalParts *parts,
                                    PetscLayout coarseLayout, const PetscInt owned[], PetscInt stride, PetscInt fine[])
{
  const PetscInt *of = parts->of;
  const int64_t   count = parts->count;
  PetscInt       *fetched = NULL;

  PetscFunctionBegin;
  if (coarseLayout->size > 1) {
    PetscCall(PetscMalloc1(count, &fetched));
    PetscCall(CoterieLayoutFetch(coarseLayout, sizeof(PetscInt), owned, count, parts->position, fetched));
  }
  const PetscInt *label = coarseLayout->size > 1 ? fetched : owned;
  COTERIE_PARALLEL_FOR(n, firstprivate(of, count, label, coarse, stride, fine))
  for (CoterieLocal i = 0; i < n; i++) fine[i] = stride * (of[i] < count ? label[of[i]] : coarse[i]);
  PetscCall(PetscFree(fetched));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieSolutionProject(const CoterieLevel *fine, const PetscInt coarse[], PetscInt count,
                                      PetscLayout coarseLayout, bool addsGrouping, CoterieSolution *coarseSolution,
                                      CoterieSolution *solution)
{
  const CoterieLocal n = fine->rows->n;
  const int          depth = coarseSolution->depth;
  CoterieLocalParts  parts;

  PetscFunctionBegin;
  PetscCall(CoterieLocalPartsCreate(fine->rows->layout, coarse, coarseLayout->N, &parts));
  PetscCall(Allocate(fine->rows, depth + addsGrouping, solution));
  PetscCall(ProjectLabels(n, coarse, &parts, coarseLayout, coarseSolution->community, CoterieLabelStride(fine, count),
                          solution->community));
  for (int d = 0; d < depth; d++)
    PetscCall(ProjectLabels(n, coarse, &parts, coarseLayout, coarseSolution->finer[d], 1, solution->finer[d]));
  if (addsGrouping) CoterieCopy(solution->finer[depth], coarse, n * sizeof(PetscInt));
  PetscCall(CoterieLocalPartsClear(&parts));
  PetscCall(CoterieSolutionClear(coarseSolution));
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef struct {
  char text[64];
} Name;

static Name NameOf(int number, const char member[])
{
  Name name;

  snprintf(name.text, sizeof(name.text), "multilevel/start%d/%s", number, member);
  return name;
}

static Name NameOfGrouping(int number, int d)
{
  Name name;

  snprintf(name.text, sizeof(name.text), "multilevel/start%d/finer%d", number, d);
  return name;
}

static const char *const numberName[] = {"quality", "coverage", "late_gain"};

PetscErrorCode CoterieSolutionSave(const CoterieLevel *level, const CoterieSolution *solution, int number,
                                   CoterieBundle *bundle)
{
  const CoterieSpread spread = level->replicated ? COTERIE_REPLICATED : COTERIE_DISTRIBUTED;
  const double        value[] = {solution->quality, solution->coverage, solution->lateGain};
  const int64_t       n = level->rows->n;

  PetscFunctionBegin;
  if (!solution->community) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(CoterieBundleAppend(bundle, NameOf(number, "community").text, COTERIE_PETSC_INT, spread, n, 0,
                                solution->community));
  for (int d = 0; d < solution->depth; d++)
    PetscCall(CoterieBundleAppend(bundle, NameOfGrouping(number, d).text, COTERIE_PETSC_INT, spread, n, 0,
                                  solution->finer[d]));
  for (size_t v = 0; v < PETSC_STATIC_ARRAY_LENGTH(value); v++)
    PetscCall(CoterieBundleAppend(bundle, NameOf(number, numberName[v]).text, COTERIE_FLOAT64, COTERIE_REPLICATED, 1, 0,
                                  &value[v]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieSolutionLoad(const CoterieLevel *level, const CoterieBundle *bundle, int number,
                                   CoterieSolution *solution)
{
  double *const value[] = {&solution->quality, &solution->coverage, &solution->lateGain};
  const int64_t n = level->rows->n;
  MPI_Comm      comm = CoterieLevelComm(level);
  int           depth = 0;

  PetscFunctionBegin;
  if (!CoterieBundleFind(bundle, NameOf(number, "community").text)) PetscFunctionReturn(PETSC_SUCCESS);
  while (depth < COTERIE_MOST_GROUPINGS && CoterieBundleFind(bundle, NameOfGrouping(number, depth).text)) depth++;
  PetscCall(Allocate(level->rows, depth, solution));
  PetscCall(
      CoterieBundleGet(comm, bundle, NameOf(number, "community").text, COTERIE_PETSC_INT, n, 0, solution->community));
  for (int d = 0; d < depth; d++)
    PetscCall(
        CoterieBundleGet(comm, bundle, NameOfGrouping(number, d).text, COTERIE_PETSC_INT, n, 0, solution->finer[d]));
  for (size_t v = 0; v < PETSC_STATIC_ARRAY_LENGTH(value); v++)
    PetscCall(CoterieBundleGet(comm, bundle, NameOf(number, numberName[v]).text, COTERIE_FLOAT64, 1, 0, value[v]));
  PetscFunctionReturn(PETSC_SUCCESS);
}
