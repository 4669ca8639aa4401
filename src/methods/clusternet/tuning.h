/* ClusterNet's tuned constants, beside the defaults of its options and those in methods/neural/tuning.h. */
#pragma once

#include "methods/neural/settings.h"

static const struct {
  CoterieTrainingSettings published, factored;
  double                  featureWeight, chanceFactor;
  int                     earlyEpochs, lateFreeSteps;
  int                     linkPairs, linkTargets, linksAdded;
} CoterieClusterNetTuning = {
    /* With factors the network only corrects a good start, which takes few steps. The other settings have defaults in
       the table of options. */
    .published = {.epochs = 1001},
    .factored = {.epochs = 40},
    /* Communities hold about a quarter as much of the factors' variance as they have modularity, so the two count
       about alike. */
    .featureWeight = 4,
    /* leiden's modularity on random graphs is a little below 1 in these units, and real communities are well above. */
    .chanceFactor = 1.1,

    /* With fixed centres, k-means takes one step without gradients, and more late in training, as published. */
    .earlyEpochs = 500,
    .lateFreeSteps = 5,

    /* The two-stage baseline draws at most this many edges a step, which bounds the memory for their ends' rows. */
    .linkPairs = 1 << 20,
    /* Scoring all pairs would take N^2 steps, so its new edges end at one of this many evenly spaced nodes. */
    .linkTargets = 4096,
    /* It adds at most this many edges to a node, so that a tiny --observed does not make the graph dense. */
    .linksAdded = 64};
