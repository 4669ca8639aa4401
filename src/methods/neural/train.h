/* The training loop of every neural method: restarts, checks of the exact loss, early stopping, progress and
   checkpoints. The best model by that loss is kept, over all epochs and attempts. */
#pragma once

#include "methods/method.h"
#include "nn/gcn.h"

/* Every function is collective, and gets `context`. */
typedef struct {
  const char *name;
  void       *context;
  int64_t     variants; /* attempts for each restart */
  bool        fitted;   /* the first epochs fit the network to a start */

  /* Opens a new network in place of the last. */
  PetscErrorCode (*begin)(void *context, uint64_t seed, int64_t variant);

  /* Finds the loss and its gradient. Negative epochs are those that fit the start. */
  PetscErrorCode (*gradient)(void *context, int64_t epoch, double *loss);

  /* The loss without dropout or sampling; `keep` then saves what that pass found. */
  PetscErrorCode (*check)(void *context, int64_t epoch, double *loss);
  PetscErrorCode (*keep)(void *context);

  /* What `keep` saved, and any state beside the network's. */
  PetscErrorCode (*archive)(void *context, CoterieArchive *archive);

  CoterieGcn *gcn;
} CoterieLearner;

/* Collective. Sets the partition's stop reason, trace and notes on the training. */
PetscErrorCode CoterieTrain(CoterieDetector detector, const CoterieLearner *learner, CoteriePartition partition);

/* The options that CoterieTrain() and CoterieDesignFromOptions() read, with a method's defaults. */
/* clang-format off */
#define COTERIE_OPTIONS_TRAINING(epochs, patience, checkEvery, rate, decay, hidden, dropout)                  \
  {"epochs", COTERIE_INTEGER, "N", epochs, "the most training steps", 0, 1e9},                                         \
  {"patience", COTERIE_INTEGER, "N", patience, "stop after this many epochs without progress; 0 for never", 0, 1e9},   \
  {"check-every", COTERIE_INTEGER, "N", checkEvery, "epochs between checks of the loss without dropout", 1, 1e9},      \
  {"restarts", COTERIE_INTEGER, "N", "1", "train this many times, and keep the lowest loss", 1, 1e6},                  \
  {"fit-epochs", COTERIE_INTEGER, "N", "20", "epochs that fit the network to its start, before training", 1, 1e9},     \
  {"learning-rate", COTERIE_REAL, "R", rate, "Adam's rate", 0, 1e30},                                                  \
  {"weight-decay", COTERIE_REAL, "D", decay, "adds D/2 times the weights' squared sum to the loss", 0, 1e6},           \
  {"hidden", COTERIE_INTEGER, "N", hidden, "the width of the hidden layer", 1, COTERIE_MOST_COLUMNS},                  \
  {"dropout", COTERIE_REAL, "P", dropout, "the share of hidden values dropped in training", 0, 0.99},                  \
  {"feature-scale", COTERIE_CHOICE, "max|length|sum|auto", "auto",                                                     \
   "what becomes 1 in each row of the input; auto evens out the features' columns first", 0, 0}
/* clang-format on */

/* Not collective. The width, dropout and decay of the hidden layer. */
CoterieGcnDesign CoterieDesignFromOptions(const CoterieOptions *options);

/* Collective. `rows` is the method's own choice for --feature-scale auto. `features` may be NULL. */
PetscErrorCode CoterieScalingFromOptions(const CoterieOptions *options, CoterieRowScaling rows, CoterieGraph graph,
                                         const CoterieFeatures *features, CoterieScaling *scaling);

/* Logically collective. Refuses the first of the named options, which end with NULL, that was given. */
PetscErrorCode CoterieRefuseOptions(const CoterieOptions *options, const char *const names[], const char when[]);

/* Logically collective. Refuses too large a -k, and what a random start would ignore. */
PetscErrorCode CoterieCheckTrainingOptions(const CoterieOptions *options);

/* Not collective. A rank's bytes for the task and the network, and its seconds for all epochs. */
CoterieCost CoterieTrainingCost(const CoterieOptions *options, const CoterieWorkload *workload, bool byNode,
                                int outputs);
