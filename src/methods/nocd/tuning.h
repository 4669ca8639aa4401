/* NOCD's tuned constants, beside those in methods/neural/tuning.h. */
#pragma once

#include "methods/neural/settings.h"

static const struct {
  CoterieTrainingSettings all, few;
  double                  allThreshold, fewThreshold;
  double                  heldOutShare, ownPrior, initialOutput, batchNodes;
  int                     batchRun;
} CoterieNocdTuning = {
    /* The defaults with all communities as candidates, chosen on the Facebook ego networks. The threshold is the
       published one. */
    .all = {.epochs = 500, .patience = 100, .checkEvery = 25, .hidden = 128, .rate = 0.002, .decay = 0.01},
    .allThreshold = 0.5,

    /* With few candidates the network has a few hundred weights, which settle in a few dozen long steps. */
    .few = {.epochs = 30, .patience = 10, .checkEvery = 5, .hidden = 16, .rate = 0.06, .decay = 1e-5},
    /* A node in four communities has about this share of its edges in each. */
    .fewThreshold = 0.2,

    /* More held-out edges steady the loss, but leave the network a thinner graph than it will label. */
    .heldOutShare = 0.25,
    /* The edges that a node's own community is granted, so that it stays a candidate when all of them are held out. */
    .ownPrior = 0.5,
    /* The scale of the first output weights. Small ones start the shares near the neighbours' votes. */
    .initialOutput = 0.05,
    /* So few weights learn no more from a step on more nodes than this. */
    .batchNodes = 1 << 18,
    /* A minibatch takes runs of this many nodes, which are long enough to hold most of a small community. */
    .batchRun = 64};
