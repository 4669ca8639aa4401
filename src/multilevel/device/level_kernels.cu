/* The GPU's other passes over a level's entries: contraction, the weight inside communities, and connected pieces. */
#include "device/kernel.h"
#include "multilevel/device/arguments.h"

COTERIE_KERNEL(CoterieMeasureMembers)
{
  a->start[item] = a->member[item].length;
  a->groupOf[item] = (CoterieLocal)CoterieRunOf(a->groups, a->firstMember, item);
}

/* A link of a coarse node to itself weighs nothing, and so is left out with those that cancel. */
COTERIE_KERNEL(CoterieListPairs)
{
  const int64_t      m = CoterieRunOf(a->members, a->start, a->firstEntry + item);
  const CoterieLocal node = a->member[m].row;
  const int64_t      e = a->member[m].firstEntry + (a->firstEntry + item - a->start[m]);
  const PetscInt     target = a->coarse[a->level.neighbor[e]];

  a->key[item] = (uint64_t)a->groupOf[m] << a->labelBits | (uint64_t)target;
  a->sum[item] = target == a->coarse[node] ? 0 : CoterieWeightAt(a->level.weight, a->level.weightSize, e);
}

COTERIE_DEVICE bool IsCarried(const CoterieContractionArrays *a, int64_t pair)
{
  return !a->last && a->key[pair] >> a->labelBits == a->key[a->distinct - 1] >> a->labelBits;
}

COTERIE_KERNEL(CoterieFlagLinks)
{
  a->place[item] = a->sum[item] && !IsCarried(a, item);
  if (IsCarried(a, item) && !(item && IsCarried(a, item - 1))) *a->firstCarried = item;
}

COTERIE_KERNEL(CoterieKeepLinks)
{
  if (a->place[item + 1] == a->place[item]) return;
  a->column[a->place[item]] = (PetscInt)(a->key[item] & ((UINT64_C(1) << a->labelBits) - 1));
  CoterieWeightSet(a->weight, a->weightSize, a->place[item], a->sum[item]);
  CoterieAtomicAdd(&a->length[a->key[item] >> a->labelBits], 1);
}

COTERIE_TEAM_KERNEL(CoterieSumInside, COTERIE_WARP_LANES, 0)
{
  const CoterieLevelRows *level = &a->level;
  const int64_t           end = PetscMin((item + 1) * COTERIE_ENTRIES_PER_TEAM, level->offset[level->n]);
  int64_t                 sum = 0;

  for (int64_t e = item * COTERIE_ENTRIES_PER_TEAM + team.lane; e < end; e += team.size) {
    if (a->label[level->neighbor[e]] == a->label[CoterieRunOf(level->n, level->offset, e)])
      sum += CoterieWeightAt(level->weight, level->weightSize, e);
  }
  sum = CoterieTeamSum(team, sum);
  if (!team.lane) CoterieAtomicAdd(a->sum, sum);
}

/* A union-find without locks (Jaiganesh and Burtscher 2018). A parent is always lower than its child, so each tree
   ends with its lowest node as the root, whichever thread comes first. */
COTERIE_KERNEL(CoteriePlantTrees)
{
  a->parent[item] = (CoterieLocal)item;
}

COTERIE_DEVICE CoterieLocal FindRoot(CoterieLocal parent[], CoterieLocal node, bool shortens)
{
  for (CoterieLocal above = CoterieAtomicLoad(&parent[node]); above != node;) {
    const CoterieLocal higher = CoterieAtomicLoad(&parent[above]);

    if (shortens && higher != above) CoterieAtomicStore(&parent[node], higher);
    node = above;
    above = higher;
  }
  return node;
}

COTERIE_KERNEL(CoterieJoinTrees)
{
  const CoterieLevelRows *level = &a->level;
  CoterieLocal            one = (CoterieLocal)CoterieRunOf(level->n, level->offset, item);
  CoterieLocal            other = level->neighbor[item];

  if (other < one || a->label[one] != a->label[other] || CoterieWeightAt(level->weight, level->weightSize, item) <= 0)
    return;
  while (true) {
    one = FindRoot(a->parent, one, true);
    other = FindRoot(a->parent, other, true);
    const CoterieLocal low = PetscMin(one, other), high = PetscMax(one, other);

    if (low == high || CoterieAtomicReplace(&a->parent[high], high, low) == high) return;
  }
}

/* Shortening here could overwrite another thread's root with a node on the way to it. */
COTERIE_KERNEL(CoterieFlattenTrees)
{
  CoterieAtomicStore(&a->parent[item], FindRoot(a->parent, (CoterieLocal)item, false));
}
