#include "io/hdf5/result.h"

#include "graph/align.h"

enum { LONGEST_NAME = 128 };

static const char *At(int number, const char member[], char name[LONGEST_NAME])
{
  if (number == COTERIE_ONLY_RUN) snprintf(name, LONGEST_NAME, "%s", member);
  else snprintf(name, LONGEST_NAME, "runs/%d/%s", number, member);
  return name;
}

static PetscErrorCode CheckLabels(const CoterieH5Reader *file, const char name[], int64_t count,
                                  const PetscInt labels[], PetscInt lowest, PetscInt limit)
{
  bool outside = false;

  PetscFunctionBegin;
  for (int64_t i = 0; i < count; i++) outside |= labels[i] < lowest || labels[i] >= limit;
  PetscCall(CoterieAny(file->comm, &outside));
  PetscCheck(!outside, file->comm, COTERIE_ERR_INPUT, "%s: /%s is damaged: a community is out of range", file->path,
             name);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The attribute `communities` of a group, which cannot pass the number of its labels. */
static PetscErrorCode ReadCount(const CoterieH5Reader *file, const char group[], int64_t labels, PetscInt *count)
{
  PetscFunctionBegin;
  const bool found = CoterieH5GetNumbers(file, group, "communities", COTERIE_H5_PETSC_INT, 1, count);
  PetscCheck(found && *count >= 0 && *count <= labels, file->comm, COTERIE_ERR_INPUT,
             "%s: /%s is damaged: its number of communities is missing or impossible", file->path, group);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadCover(const CoterieH5Reader *file, int number, PetscLayout layout, CoterieCover *cover,
                                int64_t *memberships)
{
  char           name[LONGEST_NAME];
  CoterieH5Shape shape;
  int64_t        first;
  bool           unordered = false;

  PetscFunctionBegin;
  PetscCall(CoterieH5GetShape(file, At(number, "cover/community", name), &shape));
  PetscCall(CoterieH5Expect(file, name, *memberships = shape.rows, 0));
  PetscCall(ReadCount(file, At(number, "cover", name), shape.rows + layout->N, &cover->count));
  PetscCall(CoterieH5Expect(file, At(number, "cover/offset", name), (int64_t)layout->N + 1, 0));
  PetscCall(CoterieH5ReadOffsets(file, name, shape.rows, layout->rstart, layout->n, &first, &cover->offset));
  const int64_t entries = cover->offset[layout->n];
  PetscCall(PetscMalloc1(entries, &cover->community));
  PetscCall(CoterieH5ReadRows(file, At(number, "cover/community", name), COTERIE_H5_PETSC_INT, first, entries,
                              cover->community));
  PetscCall(CheckLabels(file, name, entries, cover->community, 0, cover->count));
  for (PetscInt i = 0; i < layout->n; i++) {
    for (int64_t e = cover->offset[i] + 1; e < cover->offset[i + 1]; e++)
      unordered |= cover->community[e - 1] >= cover->community[e];
  }
  PetscCall(CoterieAny(file->comm, &unordered));
  PetscCheck(!unordered, file->comm, COTERIE_ERR_INPUT, "%s: /%s is damaged: a node's communities do not increase",
             file->path, name);
  if (!CoterieH5Has(file, At(number, "cover/strength", name))) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(CoterieH5Expect(file, name, shape.rows, 0));
  PetscCall(PetscMalloc1(entries, &cover->strength));
  PetscCall(CoterieH5ReadRows(file, name, H5T_NATIVE_FLOAT, first, entries, cover->strength));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieResultLoad(const CoterieH5Reader *file, int number, CoterieStoredPartition *stored)
{
  char           name[LONGEST_NAME];
  CoterieH5Shape shape;
  int64_t        start, count, memberships = 0;

  PetscFunctionBegin;
  *stored = (CoterieStoredPartition){0};
  PetscCheck(number == COTERIE_ONLY_RUN || CoterieH5Has(file, At(number, "", name)), file->comm, COTERIE_ERR_INPUT,
             "%s has no run %d; coterie info lists its runs", file->path, number);
  PetscCall(CoterieH5GetShape(file, At(number, "partition/community", name), &shape));
  PetscCall(CoterieH5Expect(file, name, shape.rows, 0));
  CoterieH5EvenSlice(file, shape.rows, &start, &count);
  PetscCall(CoterieLayoutCreate(file->comm, count, &stored->layout));
  PetscCall(PetscMalloc1(count, &stored->community));
  PetscCall(CoterieH5ReadRows(file, name, COTERIE_H5_PETSC_INT, start, count, stored->community));
  if (CoterieH5Has(file, At(number, "cover", name)))
    PetscCall(ReadCover(file, number, stored->layout, &stored->cover, &memberships));
  PetscCall(ReadCount(file, At(number, "partition", name), shape.rows + memberships, &stored->count));
  PetscCall(CheckLabels(file, name, count, stored->community, -1, stored->count));
  PetscCall(CoterieStoredReadNodes(file, stored->layout, &stored->ids, &stored->hasNames, &stored->names));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieStoredPartitionClear(CoterieStoredPartition *stored)
{
  PetscFunctionBegin;
  PetscCall(CoterieIdsClear(&stored->ids));
  PetscCall(CoterieTextClear(&stored->names));
  PetscCall(PetscFree(stored->community));
  PetscCall(CoterieCoverClear(&stored->cover));
  PetscCall(PetscLayoutDestroy(&stored->layout));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A result that is open and matched to a graph. */
typedef struct {
  CoterieH5Reader        file;
  CoterieStoredPartition stored;
  PetscInt              *position;
  int64_t                matched;
} Match;

static PetscErrorCode MatchOpen(CoterieGraph graph, const char path[], int number, Match *match)
{
  PetscFunctionBegin;
  PetscCall(CoterieStoredOpen(graph->comm, path, COTERIE_STORED_RESULT, &match->file));
  PetscCall(CoterieResultLoad(&match->file, number, &match->stored));
  PetscCall(PetscMalloc1(graph->n, &match->position));
  PetscCall(CoterieGraphMatchIds(graph, &match->stored.ids, match->stored.layout, match->position, &match->matched));
  PetscCheck(match->matched, graph->comm, COTERIE_ERR_INPUT, "%s: none of its nodes is in the graph", path);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatchClose(Match *match)
{
  PetscFunctionBegin;
  PetscCall(PetscFree(match->position));
  PetscCall(CoterieStoredPartitionClear(&match->stored));
  CoterieH5Close(&match->file);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* -1 for a node that the result lacks. */
static PetscErrorCode FetchLabels(const Match *match, CoterieLocal n, const PetscInt stored[], PetscInt *labels[])
{
  PetscFunctionBegin;
  PetscCall(PetscMalloc1(n, labels));
  for (CoterieLocal i = 0; i < n; i++) (*labels)[i] = -1;
  PetscCall(CoterieLayoutFetch(match->stored.layout, sizeof(PetscInt), stored, n, match->position, *labels));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FetchPartition(const Match *match, CoterieLocal n, CoterieCover *labels)
{
  PetscFunctionBegin;
  PetscCall(FetchLabels(match, n, match->stored.community, &labels->community));
  for (CoterieLocal i = 0; i < n; i++) {
    labels->offset[i + 1] = labels->offset[i];
    if (labels->community[i] >= 0) labels->community[labels->offset[i + 1]++] = labels->community[i];
  }
  labels->count = match->stored.count;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Fetches where each node's memberships lie, and then the memberships. */
static PetscErrorCode FetchCover(const Match *match, CoterieLocal n, CoterieCover *labels)
{
  const CoterieCover *cover = &match->stored.cover;
  const PetscLayout   nodes = match->stored.layout;
  PetscLayout         entries;
  PetscInt(*owned)[2], (*range)[2];

  PetscFunctionBegin;
  PetscCall(CoterieLayoutCreate(nodes->comm, cover->offset[nodes->n], &entries));
  PetscCall(PetscCalloc2(nodes->n, &owned, n, &range));
  for (PetscInt i = 0; i < nodes->n; i++) {
    for (int side = 0; side < 2; side++) owned[i][side] = entries->rstart + (PetscInt)cover->offset[i + side];
  }
  PetscCall(CoterieLayoutFetch(nodes, sizeof(*owned), owned, n, match->position, range));
  for (CoterieLocal i = 0; i < n; i++) labels->offset[i + 1] = labels->offset[i] + range[i][1] - range[i][0];
  PetscCall(PetscMalloc1(labels->offset[n], &labels->community));
  for (CoterieLocal i = 0; i < n; i++) {
    for (PetscInt e = range[i][0]; e < range[i][1]; e++) labels->community[labels->offset[i] + e - range[i][0]] = e;
  }
  PetscCall(PetscFree2(owned, range));
  bool hasStrength = cover->strength != NULL;
  PetscCall(CoterieAny(nodes->comm, &hasStrength));
  if (hasStrength) {
    PetscCall(PetscMalloc1(labels->offset[n], &labels->strength));
    PetscCall(CoterieLayoutFetch(entries, sizeof(float), cover->strength, labels->offset[n], labels->community,
                                 labels->strength));
  }
  PetscCall(CoterieLayoutFetch(entries, sizeof(PetscInt), cover->community, labels->offset[n], labels->community,
                               labels->community));
  PetscCall(PetscLayoutDestroy(&entries));
  labels->count = cover->count;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieResultReadLabels(CoterieGraph graph, const char path[], CoterieCover *labels, int64_t *unmatched)
{
  Match match;

  PetscFunctionBegin;
  *labels = (CoterieCover){0};
  PetscCall(MatchOpen(graph, path, COTERIE_ONLY_RUN, &match));
  PetscCall(PetscCalloc1(graph->n + 1, &labels->offset));
  PetscCall((match.stored.cover.offset ? FetchCover : FetchPartition)(&match, graph->n, labels));
  *unmatched = match.stored.layout->N - match.matched;
  PetscCall(MatchClose(&match));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieResultReadPartition(CoterieGraph graph, const char path[], int number,
                                          CoteriePartition *partition, int64_t *unmatched)
{
  Match match;

  PetscFunctionBegin;
  PetscCall(MatchOpen(graph, path, number, &match));
  PetscCall(CoteriePartitionCreate(graph, partition));
  PetscCall(PetscFree((*partition)->community));
  PetscCall(FetchLabels(&match, graph->n, match.stored.community, &(*partition)->community));
  (*partition)->count = match.stored.count;
  if (match.stored.cover.offset) {
    PetscCall(PetscCalloc1(graph->n + 1, &(*partition)->cover.offset));
    PetscCall(FetchCover(&match, graph->n, &(*partition)->cover));
  }
  *unmatched = match.stored.layout->N - match.matched;
  PetscCall(MatchClose(&match));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieResultReadEarlier(CoterieGraph graph, const char path[], CoterieEarlier *earlier)
{
  Match   match;
  double *degree;

  PetscFunctionBegin;
  PetscCall(MatchOpen(graph, path, COTERIE_ONLY_RUN, &match));
  const PetscLayout layout = match.stored.layout;
  *earlier = (CoterieEarlier){.present = true};
  PetscCall(FetchLabels(&match, graph->n, match.stored.community, &earlier->community));

  PetscCall(CoterieH5Expect(&match.file, "nodes/degree", layout->N, 0));
  PetscCall(PetscMalloc1(layout->n, &degree));
  PetscCall(CoterieH5ReadRows(&match.file, "nodes/degree", H5T_NATIVE_DOUBLE, layout->rstart, layout->n, degree));
  PetscCall(PetscCalloc1(graph->n, &earlier->degree));
  PetscCall(CoterieLayoutFetch(layout, sizeof(double), degree, graph->n, match.position, earlier->degree));
  PetscCall(PetscFree(degree));
  PetscCall(MatchClose(&match));
  PetscFunctionReturn(PETSC_SUCCESS);
}
