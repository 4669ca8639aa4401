/* The engine's tuned constants. tuning.c gives each value with its reason. */
#pragma once

#include "core/base.h"

typedef struct {
  double replicatedSize, entriesPerRank, keptEntryShare, leastMergedShare;
  double blockCost, fewestBlocks, subrounds, settledSubrounds, firstSubrounds, hubSubrounds;
  double leastGainShare, trustedPenalty, firstGrowth, strictDepth, refineDepth, coarseCycles, leastCoarseGain, cycles;
  double busyShare, calmShare, staleShare, cachedChange;
  double tolerance, lastToleranceShare, fadedShare, strictness;
  double leastLateGain, weakModularity, weakBudget, smallBudget;
  double deviceBatch;
} CoterieTuning;

/* Not collective. PETSc's options, such as -coterie_multilevel_subrounds, override the values for tests and
   benchmarks. */
PetscErrorCode CoterieTuningGet(CoterieTuning *tuning);
