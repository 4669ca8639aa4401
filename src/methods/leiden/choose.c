#include "methods/leiden/choose.h"

/* A batch's labels are all loaded before any is used, so that their cache misses overlap. */
enum { BATCH_ENTRIES = 512, BATCH_NODES = 64 };

/* More sub-rounds mean fewer clashes between neighbours; fewer mean that rows are read more nearly in order. */
enum { SUBROUNDS = 16, CALM_SUBROUNDS = 4, FEW_NODES = 1 << 14, SUBROUNDS_OF_FEW = 32 };

static int CountSubrounds(const CoterieLevel *level, bool calm)
{
  if (level->sequential) return COTERIE_MOST_SUBROUNDS;
  if (level->layout->N <= FEW_NODES) return SUBROUNDS_OF_FEW;
  return calm ? CALM_SUBROUNDS : SUBROUNDS;
}

PetscErrorCode CoterieChooserOpen(CoterieChooser *chooser)
{
  const CoterieLevel *level = chooser->labeling->level;
  const int64_t       room = BATCH_ENTRIES + level->longestRow;

  PetscFunctionBegin;
  PetscCall(PetscCalloc1(level->n + COTERIE_ROWS_AHEAD, &chooser->order));
  PetscCall(PetscMalloc3(room, &chooser->candidate, room, &chooser->candidateWeight, level->n + 1, &chooser->active));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieChooserClose(CoterieChooser *chooser)
{
  PetscFunctionBegin;
  PetscCall(PetscFree(chooser->order));
  PetscCall(PetscFree3(chooser->candidate, chooser->candidateWeight, chooser->active));
  PetscCall(CoterieBufferClear(&chooser->moves));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void CoterieChooserSchedule(CoterieChooser *chooser, uint64_t seed, bool calm, uint8_t turn[])
{
  const CoterieLevel *level = chooser->labeling->level;
  const int64_t       first = level->layout->rstart, end = level->layout->rend;
  CoterieLocal next[COTERIE_MOST_SUBROUNDS + 2] = {0}, count = 0, *active = chooser->active, *order = chooser->order;

  chooser->seed = seed;
  chooser->subrounds = CountSubrounds(level, calm);
  for (CoterieLocal i = 0; i < end - first; i++) {
    active[count] = i;
    count += turn[i] != 0;
  }
  const uint64_t mask = (uint64_t)chooser->subrounds - 1;
  for (CoterieLocal a = 0; a < count;) {
    const int64_t  eight = (first + active[a]) / 8;
    const uint64_t word = CoterieRandom(seed, eight, 0);

    for (; a < count && first + active[a] < 8 * (eight + 1); a++) {
      const uint64_t subround = word >> (first + active[a] - 8 * eight) * 8 & mask;

      turn[active[a]] = (uint8_t)(subround + 1);
      next[subround + 2]++;
    }
  }
  for (int s = 0; s <= chooser->subrounds; s++) chooser->start[s] = next[s + 1] += next[s];
  for (CoterieLocal a = 0; a < count; a++) order[next[turn[active[a]]]++] = active[a];
}

typedef struct {
  int64_t end;             /* of its candidates */
  int64_t inside, outside; /* its links to its own community and to the candidates */
} Gathered;

/* Lists the neighbours' communities other than the node's own, for one batch. Returns the number of nodes taken. */
static inline __attribute__((always_inline)) int Gather(const CoterieChooser *chooser, int weightSize, bool fenced,
                                                        int64_t count, const CoterieLocal nodes[], Gathered gathered[])
{
  const CoterieLevel *level = chooser->labeling->level;
  const CoterieLocal *neighbor = level->neighbor, *label = chooser->labeling->label, *fence = chooser->fence;
  const CoterieSlot  *slot = chooser->labeling->slots.data;
  const void         *weights = level->weight;
  CoterieLocal       *candidate = chooser->candidate;
  int64_t            *candidateWeight = chooser->candidateWeight, listed = 0;
  int                 v = 0;

  for (; v < count && v < BATCH_NODES && listed < BATCH_ENTRIES; v++) {
    const CoterieLocal own = fenced ? fence[nodes[v]] : label[nodes[v]];
    const int64_t      start = level->offset[nodes[v]], end = level->offset[nodes[v] + 1], first = listed;
    int64_t            all = 0, outside = 0;

    CoterieLevelPrefetch(level, weightSize, nodes + v);
    __builtin_prefetch(&label[nodes[v + COTERIE_ROWS_AHEAD]]);
    __builtin_prefetch(&slot[label[nodes[v]]]);
    for (int64_t e = start; e < end; e++) {
      const CoterieLocal other = label[neighbor[e]];
      const int64_t      weight = CoterieWeightAt(weights, weightSize, e);
      const bool         counts = fenced ? fence[neighbor[e]] == own : other != own;

      __builtin_prefetch(&slot[other], 1);
      candidate[listed] = other;
      if (weightSize) {
        candidateWeight[listed] = weight;
        all += weight;
        outside += weight & -(int64_t)counts;
      }
      listed += counts;
    }
    if (!weightSize) outside = listed - first;
    gathered[v] = (Gathered){listed, fenced ? 0 : (weightSize ? all : end - start) - outside, outside};
  }
  return v;
}

/* The candidate with the highest link - pull * total. A repeat finds its link cleared, and so cannot win. */
static inline __attribute__((always_inline)) CoterieLocal
Best(const CoterieChooser *chooser, bool weighted, int64_t first, int64_t end, double pull, double *bestGain)
{
  const CoterieLocal *candidate = chooser->candidate;
  const int64_t      *weight = chooser->candidateWeight;
  const PetscInt     *id = chooser->labeling->ids.data;
  const uint64_t      scramble = chooser->seed | 1;
  CoterieSlot        *slot = chooser->labeling->slots.data;
  CoterieLocal        best = -1;
  int64_t             bestKey = INT64_MIN;
  uint64_t            bestTie = 0;

  for (int64_t j = first; j < end; j++) slot[candidate[j]].link += weighted ? weight[j] : 1;
  for (int64_t j = first; j < end; j++) {
    const CoterieLocal c = candidate[j];
    const int64_t      key = CoterieOrderedBits((double)slot[c].link - pull * (double)slot[c].total);
    const uint64_t     tie = ((uint64_t)(id ? id[c] : c) + 1) * scramble;
    const int64_t      better = -(int64_t)((key > bestKey) | ((key == bestKey) & (tie > bestTie)));

    slot[c].link = 0;
    bestKey = PetscMax(key, bestKey);
    bestTie ^= (bestTie ^ tie) & (uint64_t)better;
    best ^= (best ^ c) & (CoterieLocal)better;
  }
  bestKey ^= (int64_t)((uint64_t)(bestKey >> 63) >> 1);
  memcpy(bestGain, &bestKey, sizeof(*bestGain));
  return best;
}

static inline __attribute__((always_inline)) int64_t ChooseAll(const CoterieChooser *chooser, int weightSize,
                                                               bool fenced, int64_t count, const CoterieLocal nodes[],
                                                               CoterieMove moves[])
{
  const CoterieLabeling *labeling = chooser->labeling;
  const double           scale = chooser->resolution / (double)labeling->level->totalDegree;
  Gathered               gathered[BATCH_NODES];
  int64_t                chosen = 0;

  for (int taken; count > 0; nodes += taken, count -= taken) {
    taken = Gather(chooser, weightSize, fenced, count, nodes, gathered);
    for (int v = 0; v < taken; v++) {
      const int64_t degree = labeling->level->degree[nodes[v]], first = v ? gathered[v - 1].end : 0;
      const int64_t others = fenced ? 0 : CoterieLabelingTotal(labeling, labeling->label[nodes[v]]) - degree;
      const double  pull = scale * (double)degree, stay = (double)gathered[v].inside - pull * (double)others;
      CoterieMove   move = {nodes[v], -1, -INFINITY};

      /* Most nodes of a settled graph would stay even if all their other links led to one community. */
      if (stay >= (double)gathered[v].outside || (!fenced && chooser->keepCount && !others)) continue;
      if (first < gathered[v].end) move.to = Best(chooser, weightSize, first, gathered[v].end, pull, &move.gain);
      if (!fenced && move.gain < 0 && !chooser->keepCount &&
          !CoterieLabelingTotal(labeling, CoterieLabelingHome(labeling, nodes[v])))
        move = (CoterieMove){nodes[v], CoterieLabelingHome(labeling, nodes[v]), 0};
      move.gain -= stay;
      moves[chosen] = move;
      chosen += move.gain > 0;
    }
  }
  return chosen;
}

PetscErrorCode CoterieChoose(CoterieChooser *chooser, int64_t count, const CoterieLocal nodes[])
{
  const int size = chooser->labeling->level->weightSize;
  int64_t   chosen;

  PetscFunctionBegin;
  if (chooser->moves.capacity < count * sizeof(CoterieMove))
    PetscCall(CoterieBufferReserve(&chooser->moves, count * sizeof(CoterieMove)));
  CoterieMove *moves = chooser->moves.data;
  if (chooser->fence) {
    if (size == 0) chosen = ChooseAll(chooser, 0, true, count, nodes, moves);
    else if (size == 4) chosen = ChooseAll(chooser, 4, true, count, nodes, moves);
    else chosen = ChooseAll(chooser, 8, true, count, nodes, moves);
  } else {
    if (size == 0) chosen = ChooseAll(chooser, 0, false, count, nodes, moves);
    else if (size == 4) chosen = ChooseAll(chooser, 4, false, count, nodes, moves);
    else chosen = ChooseAll(chooser, 8, false, count, nodes, moves);
  }
  chooser->moves.size = chosen * sizeof(CoterieMove);
  PetscFunctionReturn(PETSC_SUCCESS);
}
