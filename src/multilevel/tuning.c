/* bench/ablation.py switches each special case off in turn, and shows what it earns. */
#include "multilevel/tuning.h"

#include <stddef.h>

#define CONSTANT(name, member) "-coterie_multilevel_" name, offsetof(CoterieTuning, member)

static const struct {
  const char *option;
  size_t      offset;
  double      value;
} constants[] = {
    /* Every rank solves all of a level with at most this many nodes plus entries. That takes about as long as the
       hundred exchanges that it saves. */
    {CONSTANT("replicated_size", replicatedSize), 400000},
    /* A coarse level goes to fewer ranks rather than give each fewer entries, whose messages would outweigh them. */
    {CONSTANT("entries_per_rank", entriesPerRank), 16384},
    /* Uncoarsening revisits a level only if it has at most this share of the entries of the last one kept. So the
       levels in memory shrink geometrically. */
    {CONSTANT("kept_entry_share", keptEntryShare), 0.67},
    /* Coarsening ends at a distributed level that gains next to nothing and merges less than this share of its nodes.
       Refinement that merges less is passed over. */
    {CONSTANT("least_merged_share", leastMergedShare), 0.125},

    {CONSTANT("block_cost", blockCost), 4096},
    {CONSTANT("fewest_blocks", fewestBlocks), 256},
    {CONSTANT("first_subrounds", firstSubrounds), 8},
    {CONSTANT("trusted_penalty", trustedPenalty), 0.1},
    {CONSTANT("first_growth", firstGrowth), 16},
    {CONSTANT("strict_depth", strictDepth), 0},
    {CONSTANT("refine_depth", refineDepth), 99},
    {CONSTANT("coarse_cycles", coarseCycles), 1},
    {CONSTANT("least_coarse_gain", leastCoarseGain), 1e-4},
    {CONSTANT("least_gain_share", leastGainShare), 0.05},
    {CONSTANT("cycles", cycles), 2},
    /* Fewer sub-rounds save exchanges, but more neighbours then move at once and misjudge each other. */
    {CONSTANT("subrounds", subrounds), 4},
    {CONSTANT("settled_subrounds", settledSubrounds), 2},
    /* Communities grow around hubs by one step in each sub-round of the first sweep, and stay small if that sweep ends
       too soon. So it has this many sub-rounds for each square root of the longest row, from 8 to 64. */
    {CONSTANT("hub_subrounds", hubSubrounds), 0.17},

    /* Where more than this share of the nodes moves, finding out whom they disturb costs more than visiting all. */
    {CONSTANT("busy_share", busyShare), 0.33},
    /* While more than this share moves and the gain still rises, communities are condensing, and moving goes on. */
    {CONSTANT("calm_share", calmShare), 0.125},
    /* Nodes that stay ask for their communities' totals again once nodes with this share of the entries have moved. */
    {CONSTANT("stale_share", staleShare), 0.2},
    /* A smaller relative change of a total is not worth a message to the neighbours. */
    {CONSTANT("cached_change", cachedChange), 0.03},

    /* At the default effort, local moving ends when a sweep gains less modularity than this. */
    {CONSTANT("tolerance", tolerance), 1e-3},
    /* The last moving of a cycle uses this share of it. Its sweeps visit few nodes, and they let a leaf follow the
       neighbour that has just moved, where it would otherwise end as a community by itself. */
    {CONSTANT("last_tolerance_share", lastToleranceShare), 0.2},
    /* For modularity, moving also ends when a sweep gains less than this share of what the level has gained so far,
       since the coarser levels gain the rest more cheaply. The other objectives' levels shrink too little for that. */
    {CONSTANT("faded_share", fadedShare), 0.05},
    /* On a large, sparse graph, refinement uses up to this many times the resolution. A cycle cannot divide its parts
       again, and at the plain resolution one edge is enough to tie one hub's followers to another's. */
    {CONSTANT("strictness", strictness), 128},

    /* A large graph gets no further cycle after one whose uncoarsening gained less: its communities are clear. */
    {CONSTANT("least_late_gain", leastLateGain), 2e-4},
    /* Below this modularity, runs differ by several percent. Such a graph gets up to three first cycles within the
       budget of nodes plus entries, and the best goes on. */
    {CONSTANT("weak_modularity", weakModularity), 0.5},
    {CONSTANT("weak_budget", weakBudget), 4e6},
    /* A small graph gets up to 16 whole starts within this budget, which takes milliseconds. */
    {CONSTANT("small_budget", smallBudget), 5e4},

    /* A GPU sorts this many entries at a time, or holds the tables of the longest rows for as many. That is enough to
       occupy it, and bounds the memory that it needs beside the levels. */
    {CONSTANT("device_batch", deviceBatch), 1 << 24},
};

PetscErrorCode CoterieTuningGet(CoterieTuning *tuning)
{
  PetscFunctionBegin;
  for (size_t c = 0; c < PETSC_STATIC_ARRAY_LENGTH(constants); c++) {
    double *value = (double *)((char *)tuning + constants[c].offset);

    *value = constants[c].value;
    if (PetscInitializeCalled) PetscCall(PetscOptionsGetReal(NULL, NULL, constants[c].option, value, NULL));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
