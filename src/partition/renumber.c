/* Each rank finds the groups among its own items, and claims them. One sort brings a group's claims together to be
   added up, a second puts the groups in their final order, and each claim goes home with its number. A lone rank needs
   no claims, and sorts once. */
#include "partition/renumber.h"

#include "core/counter.h"
#include "core/exchange.h"
#include "core/keyset.h"
#include "core/sort.h"
#include "partition/partition.h"

/* In place of a first node, for a label that no node has as its own. Added to the label, they keep the old order. */
#define ONLY_IN_COVER (UINT64_C(1) << 62)
#define ONLY_IN_SOFT  (UINT64_C(1) << 63)

enum { RECENT_GROUPS = 1024, BATCH = 256, NO_SECOND = -2 };

/* The items are the own nodes, then the cover's entries up to `coverEnd`, then the soft columns. */
typedef struct {
  PetscLayout     layout;
  int64_t         coverEnd, count;
  const PetscInt *label, *second; /* `second` may be NULL */
} Items;

/* The items that agree in both labels. */
typedef struct {
  PetscInt     second;
  CoterieLocal first, size; /* its first item, and how many of its items are nodes */
} Group;

/* Each first label has a group, for whichever second label is met first with it. Items with another are strays. */
typedef struct {
  uint64_t     label, second;
  CoterieLocal item, group;
} Stray;

typedef struct {
  CoterieKeySet labels;
  int64_t       count, strayCount;
  Group        *group; /* those of the first labels in order, and then those of the strays */
  Stray        *stray;
} Grouping;

typedef struct {
  uint64_t     key[2]; /* the pair of labels; for the second sort, the nodes outside the community and then `first` */
  uint64_t     first;
  CoterieLocal size, group;
  int64_t      rank;
} Claim;

typedef struct {
  PetscInt group, number;
} Answer;

/* All negative second labels are one. */
static inline PetscInt SecondOf(const Items *items, int64_t item)
{
  return items->second ? PetscMax(items->second[item], -1) : -1;
}

/* What a thread has counted for a label that it met lately, and not yet added to the group. */
typedef struct {
  PetscInt     label;
  CoterieLocal group;
  Group        part;
} Recent;

static inline void Release(const Recent *recent, Group group[])
{
  if (recent->label < 0) return;
  CoterieSharedAdd(&group[recent->group].size, recent->part.size);
  CoterieSharedLower(&group[recent->group].first, recent->part.first);
}

/* Offers a group its second label, and returns the one that it has. */
static inline PetscInt SettleSecond(Group *group, PetscInt second)
{
  PetscInt settled = CoterieSharedLoad(&group->second);

  if (settled == NO_SECOND &&
      __atomic_compare_exchange_n(&group->second, &settled, second, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
    return second;
  return settled;
}

/* Counts a thread's run of the items into their groups, and lists the strays, in any order. */
static void CountItems(const Items items, int64_t start, int64_t end, Grouping *grouping, CoterieLocal strayItem[])
{
  const CoterieKeySet labels = grouping->labels;
  Group *const        group = grouping->group;
  Recent              recents[RECENT_GROUPS];
  CoterieLocal        place[BATCH], strays[BATCH];

  for (int r = 0; r < RECENT_GROUPS; r++) recents[r].label = -1;
  for (; start < end; start += BATCH) {
    const int count = (int)PetscMin(end - start, BATCH);
    int       strayCount = 0;

    for (int b = 0; b < count; b++) {
      place[b] = items.label[start + b] < 0 ? 0 : (CoterieLocal)CoterieKeySetFind(&labels, items.label[start + b]);
      __builtin_prefetch(&group[place[b]], 1);
    }
    for (int b = 0; b < count; b++) {
      const CoterieLocal item = (CoterieLocal)(start + b);
      const PetscInt     label = items.label[item], second = SecondOf(&items, item);
      Recent            *recent = &recents[place[b] & (RECENT_GROUPS - 1)];

      if (label < 0) continue;
      if (recent->label != label) {
        Release(recent, group);
        *recent = (Recent){label, place[b], {SettleSecond(&group[place[b]], second), COTERIE_LOCAL_MAX, 0}};
      }
      if (recent->part.second != second) strays[strayCount++] = item;
      else {
        recent->part.first = PetscMin(recent->part.first, item);
        recent->part.size += item < items.layout->n;
      }
    }
    if (strayCount)
      memcpy(strayItem + CoterieSharedAdd(&grouping->strayCount, strayCount), strays, strayCount * sizeof(*strays));
  }
  for (int r = 0; r < RECENT_GROUPS; r++) Release(&recents[r], group);
}

static bool StartsGroup(const Stray stray[], int64_t s)
{
  return !s || stray[s].label != stray[s - 1].label || stray[s].second != stray[s - 1].second;
}

/* Only nodes have second labels, so every stray is a node. */
static PetscErrorCode GroupStrays(const Items *items, const CoterieLocal strayItem[], Grouping *grouping)
{
  const int64_t count = grouping->strayCount;
  Stray        *stray;

  PetscFunctionBegin;
  if (!count) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscMalloc1(count, &stray));
  COTERIE_PARALLEL_FOR(count)
  for (int64_t s = 0; s < count; s++)
    stray[s] = (Stray){items->label[strayItem[s]], SecondOf(items, strayItem[s]) + 1, strayItem[s], 0};
  PetscCall(CoterieSortLocal(stray, count, sizeof(*stray), 2));
  for (int64_t s = 0; s < count; s++) {
    grouping->count += StartsGroup(stray, s);
    stray[s].group = (CoterieLocal)(grouping->count - 1);
  }
  PetscCall(PetscRealloc(grouping->count * sizeof(Group), &grouping->group));
  COTERIE_PARALLEL_FOR(count)
  for (int64_t s = 0; s < count; s++) {
    Group group = {(PetscInt)stray[s].second - 1, stray[s].item, 0};

    if (!StartsGroup(stray, s)) continue;
    for (; s + group.size < count && stray[s + group.size].group == stray[s].group; group.size++)
      group.first = PetscMin(group.first, stray[s + group.size].item);
    grouping->group[stray[s].group] = group;
  }
  grouping->stray = stray;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindGroups(const Items *items, Grouping *grouping)
{
  const int     parts = CoterieThreadsFor(items->count);
  CoterieLocal *strayItem;

  PetscFunctionBegin;
  PetscCheck(items->count < COTERIE_LOCAL_MAX, PETSC_COMM_SELF, PETSC_ERR_SUP,
             "one rank would hold 2^31 memberships: use more ranks");
  *grouping = (Grouping){0};
  PetscCall(CoterieKeySetOfLabels(items->count, items->label, &grouping->labels));
  grouping->count = grouping->labels.count;
  PetscCall(PetscMalloc1(grouping->count + 1, &grouping->group));
  COTERIE_PARALLEL_FOR(grouping->count)
  for (int64_t g = 0; g < grouping->count; g++)
    grouping->group[g] = (Group){items->second ? NO_SECOND : -1, COTERIE_LOCAL_MAX, 0};
  PetscCall(PetscMalloc1(items->second ? items->count : 0, &strayItem));
  COTERIE_PARALLEL_FOR(items->count)
  for (int p = 0; p < parts; p++)
    CountItems(*items, CoterieEvenStart(items->count, p, parts), CoterieEvenStart(items->count, p + 1, parts), grouping,
               strayItem);
  PetscCall(GroupStrays(items, strayItem, grouping));
  PetscCall(PetscFree(strayItem));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* On one rank, where every item is a node. */
static PetscErrorCode NumberAlone(const Grouping *grouping, PetscInt number[])
{
  const Group *group = grouping->group;
  struct {
    uint64_t key, group;
  } * order;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(grouping->count, &order));
  COTERIE_PARALLEL_FOR(grouping->count)
  for (int64_t g = 0; g < grouping->count; g++) {
    order[g].key = (uint64_t)(COTERIE_LOCAL_MAX - group[g].size) << 32 | (uint64_t)group[g].first;
    order[g].group = (uint64_t)g;
  }
  PetscCall(CoterieSortLocal(order, grouping->count, sizeof(*order), 1));
  COTERIE_PARALLEL_FOR(grouping->count)
  for (int64_t place = 0; place < grouping->count; place++) number[order[place].group] = (PetscInt)place;
  PetscCall(PetscFree(order));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MakeClaims(const Items *items, const Grouping *grouping, CoterieBuffer *buffer)
{
  const PetscMPIInt rank = CoterieLayoutRank(items->layout);

  PetscFunctionBegin;
  buffer->size = grouping->count * sizeof(Claim);
  PetscCall(CoterieBufferReserve(buffer, buffer->size));
  COTERIE_PARALLEL_FOR(grouping->count)
  for (CoterieLocal g = 0; g < grouping->count; g++) {
    const Group    group = grouping->group[g];
    const uint64_t label = items->label[group.first];
    const uint64_t first = group.size ? (uint64_t)items->layout->rstart + group.first
                                      : label + (group.first < items->coverEnd ? ONLY_IN_COVER : ONLY_IN_SOFT);

    ((Claim *)buffer->data)[g] = (Claim){{label, group.second + 1}, first, group.size, g, rank};
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void AddUpClaims(Claim claim[], int64_t count, PetscInt nodes)
{
  for (int64_t start = 0, end = 0; start < count; start = end) {
    uint64_t outside = nodes, first = UINT64_MAX;

    for (; end < count && !memcmp(claim[end].key, claim[start].key, sizeof(claim->key)); end++) {
      outside -= claim[end].size;
      first = PetscMin(first, claim[end].first);
    }
    for (int64_t c = start; c < end; c++) {
      claim[c].key[0] = outside;
      claim[c].key[1] = claim[c].first = first;
    }
  }
}

static PetscErrorCode AnswerClaims(MPI_Comm comm, const Claim claim[], int64_t count, PetscInt number[], PetscInt *used)
{
  int64_t         distinct = 0, communities = 0, next, c = 0;
  CoterieExchange exchange;

  PetscFunctionBegin;
  for (int64_t i = 0; i < count; i++) {
    const bool fresh = !i || claim[i].first != claim[i - 1].first;

    distinct += fresh;
    communities += fresh && claim[i].first < ONLY_IN_SOFT;
  }
  PetscCall(CoteriePrefixSum(comm, distinct, &next, NULL));
  PetscCall(CoterieAllreduce(comm, &communities, 1, MPI_INT64_T, MPI_SUM));
  *used = (PetscInt)communities;
  PetscCall(CoterieExchangeOpen(comm, &exchange));
  for (bool more = true; more;) {
    for (; c < count && !CoterieExchangeIsFull(&exchange); c++) {
      next += c && claim[c].first != claim[c - 1].first;
      const Answer answer = {claim[c].group, (PetscInt)next};
      PetscCall(CoterieExchangePost(&exchange, (PetscMPIInt)claim[c].rank, &answer));
    }
    more = c < count;
    PetscCall(CoterieExchangeDeliver(&exchange, &more));
    const Answer *inbox = exchange.inbox.data;
    for (int64_t a = 0; a < CoterieExchangeCount(&exchange, Answer); a++) number[inbox[a].group] = inbox[a].number;
  }
  PetscCall(CoterieExchangeClose(&exchange));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode NumberByClaims(const Items *items, const Grouping *grouping, PetscInt number[], PetscInt *count)
{
  MPI_Comm      comm = items->layout->comm;
  CoterieBuffer claims = {0};

  PetscFunctionBegin;
  PetscCall(MakeClaims(items, grouping, &claims));
  PetscCall(CoterieSort(comm, &claims, sizeof(Claim), 2));
  AddUpClaims(claims.data, CoterieBufferCount(&claims, Claim), items->layout->N);
  PetscCall(CoterieSort(comm, &claims, sizeof(Claim), 2));
  PetscCall(AnswerClaims(comm, claims.data, CoterieBufferCount(&claims, Claim), number, count));
  PetscCall(CoterieBufferClear(&claims));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Renumber(const Items *items, PetscInt numbered[], PetscInt *count)
{
  const PetscInt *label = items->label;
  Grouping        grouping;
  PetscInt       *number;

  PetscFunctionBegin;
  PetscCall(FindGroups(items, &grouping));
  PetscCall(PetscMalloc1(grouping.count, &number));
  if (items->layout->size == 1 && items->count == items->layout->n) {
    PetscCall(NumberAlone(&grouping, number));
    *count = (PetscInt)grouping.count;
  } else PetscCall(NumberByClaims(items, &grouping, number, count));
  COTERIE_PARALLEL_FOR(items->count, firstprivate(grouping))
  for (int64_t i = 0; i < items->count; i++)
    numbered[i] = label[i] < 0 ? -1 : number[CoterieKeySetFind(&grouping.labels, label[i])];
  COTERIE_PARALLEL_FOR(grouping.strayCount)
  for (int64_t s = 0; s < grouping.strayCount; s++) numbered[grouping.stray[s].item] = number[grouping.stray[s].group];
  PetscCall(PetscFree(number));
  PetscCall(PetscFree(grouping.group));
  PetscCall(PetscFree(grouping.stray));
  PetscCall(CoterieKeySetClose(&grouping.labels));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieRenumberPairs(PetscLayout layout, const PetscInt labels[], const PetscInt second[],
                                    PetscInt numbered[], PetscInt *count)
{
  return Renumber(&(Items){layout, layout->n, layout->n, labels, second}, numbered, count);
}

PetscErrorCode CoterieLabelsRenumber(CoterieGraph graph, PetscInt labels[], PetscInt *count)
{
  return CoterieRenumberPairs(graph->layout, labels, NULL, labels, count);
}

/* Gives each node's memberships their new numbers, in increasing order again. */
static PetscErrorCode RenumberCover(CoterieLocal n, const PetscInt number[], CoterieCover *cover)
{
  PetscFunctionBegin;
  PetscCall(PetscArraycpy(cover->community, number, cover->offset[n]));
  for (CoterieLocal i = 0; i < n; i++) {
    const int64_t  start = cover->offset[i];
    const PetscInt length = (PetscInt)(cover->offset[i + 1] - start);
    float          spare;

    if (length < 2) continue;
    if (cover->strength)
      PetscCall(
          PetscSortIntWithDataArray(length, cover->community + start, cover->strength + start, sizeof(float), &spare));
    else PetscCall(PetscSortInt(length, cover->community + start));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PermuteSoftColumns(CoteriePartition partition, const PetscInt number[])
{
  const PetscInt width = partition->softWidth;
  float         *old;

  PetscFunctionBegin;
  for (PetscInt c = 0; c < width; c++)
    PetscCheck(number[c] < width, PETSC_COMM_SELF, PETSC_ERR_PLIB, "A community has no soft column");
  PetscCall(PetscMalloc1(width, &old));
  for (int64_t i = 0; i < partition->n; i++) {
    float *row = partition->soft + i * width;

    PetscCall(PetscArraycpy(old, row, width));
    for (PetscInt c = 0; c < width; c++) row[number[c]] = old[c];
  }
  PetscCall(PetscFree(old));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoteriePartitionRenumber(CoterieGraph graph, CoteriePartition partition)
{
  CoterieCover *cover = &partition->cover;
  const int64_t n = graph->n, coverEnd = n + (cover->offset ? cover->offset[n] : 0);
  const int64_t total = coverEnd + partition->softWidth;
  PetscInt     *labels;

  PetscFunctionBegin;
  if (!cover->offset && !partition->softWidth) {
    PetscCall(CoterieLabelsRenumber(graph, partition->community, &partition->count));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(PetscMalloc1(total + 1, &labels));
  PetscCall(PetscArraycpy(labels, partition->community, n));
  PetscCall(PetscArraycpy(labels + n, cover->community, coverEnd - n));
  for (PetscInt c = 0; c < partition->softWidth; c++) labels[coverEnd + c] = c;
  PetscCall(Renumber(&(Items){graph->layout, coverEnd, total, labels, NULL}, labels, &partition->count));
  PetscCall(PetscArraycpy(partition->community, labels, n));
  if (cover->offset) {
    PetscCall(RenumberCover(graph->n, labels + n, cover));
    cover->count = partition->count;
  }
  if (partition->softWidth) PetscCall(PermuteSoftColumns(partition, labels + coverEnd));
  PetscCall(PetscFree(labels));
  PetscFunctionReturn(PETSC_SUCCESS);
}
