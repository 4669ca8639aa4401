/* Starting from an earlier result. Communities whose degrees changed much are dissolved; the rest keep their nodes,
   and are never refined or rebuilt. Nodes move once, and the search goes on among the connected pieces. */
#include "core/groups.h"
#include "core/sort.h"
#include "core/tally.h"
#include "methods/leiden/search.h"

/* A community dissolves when more than one part in this many of its degree is new or gone. */
enum { DISSOLVING_SHARE = 8 };

typedef struct {
  int64_t degree, change;
  int64_t member; /* the highest position, as the community's id */
} Change;

static void AddChange(void *total, const void *part)
{
  Change *sum = total, term;

  memcpy(&term, part, sizeof(term));
  *sum = (Change){sum->degree + term.degree, sum->change + term.change, PetscMax(sum->member, term.member)};
}

static PetscErrorCode StartingIds(CoterieGraph graph, const CoterieEarlier *earlier, PetscInt id[])
{
  CoterieGroups groups;
  PetscLayout   layout;
  PetscInt      highest = 0;
  Change       *seen, *owned;

  PetscFunctionBegin;
  PetscCall(CoterieGroupsCreate(graph->n, earlier->community, &groups));
  if (groups.count) highest = groups.label[groups.count - 1];
  PetscCall(CoterieAllreduce(graph->comm, &highest, 1, MPIU_INT, MPI_MAX));
  PetscCall(PetscLayoutCreateFromSizes(graph->comm, PETSC_DECIDE, highest + 1, 1, &layout));
  PetscCall(PetscCalloc2(groups.count + 1, &seen, layout->n, &owned));
  for (CoterieLocal i = 0; i < graph->n; i++) {
    const double degree = graph->degree[i],
                 change = earlier->community[i] < 0 ? 0 : fmin(fabs(degree - earlier->degree[i]), degree);
    const Change term = {CoterieGraphIntegerWeight(graph, degree), CoterieGraphIntegerWeight(graph, change),
                         graph->layout->rstart + i};

    AddChange(&seen[groups.group[i]], &term);
  }
  PetscCall(CoterieLayoutCombine(layout, sizeof(Change), AddChange, groups.count, groups.label, seen, owned));
  PetscCall(CoterieLayoutFetch(layout, sizeof(Change), owned, groups.count, groups.label, seen));
  for (CoterieLocal i = 0; i < graph->n; i++) {
    const Change *own = &seen[groups.group[i]];

    id[i] = earlier->community[i] < 0 || own->change > own->degree / DISSOLVING_SHARE ? graph->layout->rstart + i
                                                                                      : (PetscInt)own->member;
  }
  PetscCall(PetscFree2(seen, owned));
  PetscCall(PetscLayoutDestroy(&layout));
  PetscCall(CoterieGroupsClear(&groups));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieSearchUpdate(CoterieSearch *search, const CoterieEarlier *earlier, CoterieSolution *solution)
{
  const CoterieGraph graph = search->graph;
  CoterieLabeling    labeling;
  CoteriePassState   state = {.labeling = &labeling};
  CoterieSolution    pieces, rest;
  CoterieLevel       level;
  PetscInt          *id;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(graph->n + 1, &id));
  PetscCall(StartingIds(graph, earlier, id));
  PetscCall(CoterieRelayout(graph->layout, search->top.layout, &id));
  PetscCall(CoterieLabelingOpen(&search->top, id, &labeling));
  PetscCall(PetscFree(id));
  PetscCall(CoterieMoveNodes(search, CoterieSubseed(search->seed, 0), &state));
  PetscCall(CoterieLabelingGetIds(&labeling, &id));
  PetscCall(CoterieLabelingClose(&labeling));
  PetscCall(CoterieRelayout(search->top.layout, graph->layout, &id));
  PetscCall(CoterieSolutionFromPieces(graph, id, &pieces));
  PetscCall(PetscFree(id));

  PetscCall(CoterieSolutionContract(&pieces, 1, &search->top, &(PetscInt *){NULL}, &level));
  PetscCall(CoteriePass(search, &level, NULL, 0, CoterieSubseed(search->seed, 1), &rest));
  if (search->late) {
    PetscCall(CoterieSolutionClear(&rest));
    PetscCall(CoterieLevelModularity(&level, search->resolution, &rest.modularity));
  }
  PetscCall(CoterieSolutionJoin(&pieces, &rest));
  PetscCall(CoterieLevelClear(&level));
  *solution = pieces;
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef struct {
  uint64_t side[2];
  int64_t  nodes;
} Overlap;

static PetscErrorCode CountOverlaps(CoterieGraph graph, const PetscInt now[], const PetscInt before[],
                                    CoterieBuffer *overlaps)
{
  CoterieGroups groups;
  int64_t      *last; /* for each community, its latest record from 1; most nodes add to that one */

  PetscFunctionBegin;
  PetscCall(CoterieGroupsCreate(graph->n, now, &groups));
  PetscCall(PetscCalloc1(groups.count + 1, &last));
  for (CoterieLocal i = 0; i < graph->n; i++) {
    const Overlap one = {{(uint64_t)now[i], (uint64_t)before[i]}, 1};
    int64_t      *latest = &last[groups.group[i]];

    if (before[i] < 0) continue;
    if (*latest && ((Overlap *)overlaps->data)[*latest - 1].side[1] == one.side[1])
      ((Overlap *)overlaps->data)[*latest - 1].nodes++;
    else {
      PetscCall(CoterieBufferPush(overlaps, &one));
      *latest = CoterieBufferCount(overlaps, Overlap);
    }
  }
  PetscCall(PetscFree(last));
  PetscCall(CoterieGroupsClear(&groups));
  PetscCall(CoterieTally(graph->comm, overlaps, 2));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Keeps the largest overlap of each community of the first side, and swaps the sides. */
static PetscErrorCode KeepLargest(MPI_Comm comm, CoterieBuffer *overlaps)
{
  int64_t kept = 0;

  PetscFunctionBegin;
  PetscCall(CoterieSort(comm, overlaps, sizeof(Overlap), 1));
  Overlap      *overlap = overlaps->data;
  const int64_t count = CoterieBufferCount(overlaps, Overlap);
  for (int64_t i = 0; i < count;) {
    Overlap best = overlap[i];

    for (; i < count && overlap[i].side[0] == best.side[0]; i++) {
      if (overlap[i].nodes > best.nodes || (overlap[i].nodes == best.nodes && overlap[i].side[1] < best.side[1]))
        best = overlap[i];
    }
    overlap[kept++] = (Overlap){{best.side[1], best.side[0]}, best.nodes};
  }
  overlaps->size = kept * sizeof(Overlap);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A community continues the earlier one that gave it most nodes; of several that name one, the largest heir does. */
PetscErrorCode CoterieMatchEarlier(CoterieGraph graph, const CoterieEarlier *earlier, CoteriePartition partition)
{
  CoterieBuffer overlaps = {0};
  PetscLayout   layout;
  PetscInt     *heir;
  int64_t      *named, *previous;

  PetscFunctionBegin;
  PetscCall(CountOverlaps(graph, partition->community, earlier->community, &overlaps));
  for (int side = 0; side < 2; side++) PetscCall(KeepLargest(graph->comm, &overlaps));
  const Overlap *match = overlaps.data;
  const int64_t  count = CoterieBufferCount(&overlaps, Overlap);
  PetscCall(PetscLayoutCreateFromSizes(graph->comm, PETSC_DECIDE, partition->count, 1, &layout));
  PetscCall(PetscMalloc3(count, &heir, count, &named, layout->n, &previous));
  for (int64_t i = 0; i < count; i++) {
    heir[i] = (PetscInt)match[i].side[0];
    named[i] = (int64_t)match[i].side[1] + 1;
  }
  for (PetscInt c = 0; c < layout->n; c++) previous[c] = -1;
  PetscCall(CoterieLayoutCombine(layout, sizeof(int64_t), CoterieCombineSum, count, heir, named, previous));
  PetscCall(CoterieBundleAppend(&partition->details, "communities/previous", COTERIE_INT64, COTERIE_DISTRIBUTED,
                                layout->n, 0, previous));
  PetscCall(PetscFree3(heir, named, previous));
  PetscCall(PetscLayoutDestroy(&layout));
  PetscCall(CoterieBufferClear(&overlaps));
  PetscFunctionReturn(PETSC_SUCCESS);
}
