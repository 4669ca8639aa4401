/* The discrete Hopfield network: s <- sign(B s), until no node changes.

   By default B's diagonal is left out and nodes move as if one at a time, so modularity rises with every step, on
   any number of ranks, and ends where no single node gains by changing sides. The start is a few dozen steps of Oja's
   rule on diag(k)^-1 B; no eigenvector is computed. Small graphs keep the best of several starts.

   The start's steps cost one product each; a later step costs one pass over the nodes and the edges of those that
   flip. Source: Dai, Han and Hu, on continuous and discrete neural networks for community detection. */
#include "methods/split/hopfield.h"
#include "methods/split/oja.h"
#include "methods/split/operator.h"
#include "methods/split/spectral.h"
#include "methods/split/split.h"

enum { MOST_STARTS = 64, EDGES_FOR_ALL_STARTS = 1 << 19 };

static int64_t CountStarts(const CoterieOptions *options, double edges)
{
  if (CoterieOptionGiven(options, "starts")) return CoterieOptionInteger(options, "starts");
  if (CoterieOptionIs(options, "start", "spectral")) return 1;
  return (int64_t)fmax(1, fmin(EDGES_FOR_ALL_STARTS / edges, MOST_STARTS));
}

static PetscErrorCode Start(const CoterieOptions *options, CoterieBlock block, int64_t attempt, int8_t sign[],
                            CoterieEnding *ending)
{
  PetscFunctionBegin;
  block.trace = NULL;
  if (CoterieOptionIs(options, "start", "oja")) {
    /* On a small group every long run reaches the same signs, so three starts in four are short. */
    const int64_t            steps = CoterieOptionInteger(options, "start-steps");
    const CoterieOjaSettings settings = {
        .normalized = true, .tolerance = 1e-6, .steps = attempt % 4 ? (steps + 7) / 8 : steps, .attempt = attempt};

    PetscCall(CoterieOjaSigns(&block, &settings, sign, ending));
  } else if (CoterieOptionIs(options, "start", "spectral")) {
    PetscCall(CoterieSpectralSigns(&block, COTERIE_EIGENVECTOR_TOLERANCE, CoterieOptionInteger(options, "max-steps"),
                                   sign, ending));
  } else {
    for (CoterieLocal i = 0; i < block.n; i++) sign[i] = CoterieRandomStart(&block, i, attempt) < 0 ? -1 : 1;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Bisect(const CoterieOptions *options, const CoterieBlock *block, int8_t sign[],
                             CoterieEnding *ending)
{
  const CoterieHopfieldRule rule = (CoterieHopfieldRule)CoterieOptionChoice(options, "rule");
  const int64_t             starts = CountStarts(options, (double)block->graph->edges);
  CoterieBlock              attemptBlock = *block;
  double                    best = -INFINITY;
  int8_t                   *trial;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(block->n + block->ghostCount, &trial));
  for (int64_t attempt = 0; attempt < starts && *ending != COTERIE_INTERRUPTED; attempt++) {
    CoterieEnding trialEnding = COTERIE_SETTLED;
    CoterieCut    cut = {0};

    PetscCall(Start(options, attemptBlock, attempt, trial, &trialEnding));
    if (trialEnding != COTERIE_INTERRUPTED)
      PetscCall(CoterieHopfieldRun(&attemptBlock, rule, CoterieOptionInteger(options, "max-steps"), trial, &cut,
                                   &trialEnding));
    attemptBlock.trace = NULL;
    if (trialEnding != COTERIE_INTERRUPTED && CoterieCutGain(&cut, block->penalty) <= best) continue;
    best = CoterieCutGain(&cut, block->penalty);
    *ending = trialEnding;
    PetscCall(PetscArraycpy(sign, trial, block->n));
  }
  PetscCall(PetscFree(trial));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Check(const CoterieOptions *options)
{
  const bool spectral = CoterieOptionIs(options, "start", "spectral");

  PetscFunctionBegin;
  PetscCheck(CoterieOptionIs(options, "start", "oja") || !CoterieOptionGiven(options, "start-steps"), options->comm,
             COTERIE_ERR_INPUT, "--start-steps applies only to --start oja");
  PetscCheck(!spectral || !CoterieOptionGiven(options, "starts"), options->comm, COTERIE_ERR_INPUT,
             "--starts does not apply to --start spectral, which is the same every time");
  if (spectral) PetscCall(CoterieSpectralPrepare(options->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Detect(CoterieDetector detector, CoterieGraph graph, CoteriePartition partition)
{
  return CoterieSplitDetect(detector, graph, &(const CoterieBisector){Bisect, "first_split_gain"}, partition);
}

static CoterieCost Cost(const CoterieOptions *options, const CoterieWorkload *workload)
{
  const CoterieCost cost = CoterieSplitCost(options, workload, COTERIE_OJA_NODE_BYTES, sizeof(float),
                                            (double)CoterieOptionInteger(options, "start-steps") + 8);

  return CoterieOptionIs(options, "start", "spectral") ? CoterieSpectral.cost(options, workload) : cost;
}

static const CoterieOption dhnnOptions[] = {
    COTERIE_SPLIT_OPTIONS,
    {"rule", COTERIE_CHOICE, "climb|published", "climb",
     "climb never lowers modularity; published updates all nodes at once, and may end in a 2-cycle", 0, 0},
    {"start", COTERIE_CHOICE, "oja|random|spectral", "oja", "where the signs start", 0, 0},
    {"start-steps", COTERIE_INTEGER, "N", "32", "steps of Oja's rule in a start", 1, 1e9},
    {"starts", COTERIE_INTEGER, "N", NULL,
     "keep the best of N starts; without it, from 64 on small graphs to 1 on large", 1, 1e9},
    {0}};

const CoterieMethod CoterieDhnn = {.name = "dhnn",
                                   .summary = "splits with a discrete Hopfield network, without an eigensolver",
                                   .options = dhnnOptions,
                                   .check = Check,
                                   .detect = Detect,
                                   .cost = Cost};
