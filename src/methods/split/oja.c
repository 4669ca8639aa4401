/* Oja's rule: dx/dt = Bx - (x.Bx) x, from a random x of unit length, and the signs of where it ends.

   The right side is the gradient of x.Bx on the unit sphere. Each step follows it, with momentum, exactly as far as
   x.Bx rises, so there is no step size to choose and no hub can make it diverge or oscillate. The momentum makes
   successive directions conjugate. x tends to the eigenvector of B's largest eigenvalue.

   A step costs one product, and the steps needed grow as the square root of (spread of the eigenvalues) / (gap below
   the largest). Source: Dai, Han and Hu, on continuous and discrete neural networks for community detection. */
#include "methods/split/oja.h"

#include "methods/split/operator.h"
#include "methods/split/split.h"

typedef struct {
  CoterieOperator op;
  bool            normalized; /* lengths and angles then weigh each node by its degree */
  double         *x, *Bx, *Bp;
  float          *p;        /* the direction. Rounding it costs no accuracy, as Bp is that of the rounded p. */
  double          value;    /* x.Bx */
  bool            fromRest; /* x is still zero */
} Flow;

/* The best point on the great circle through x and p. With u the unit part of p that is normal to x, x moves to
   cosine x + sine u, and the tangent there is cosine u - sine x. */
typedef struct {
  double along, inverseLength; /* u = (p - along x) inverseLength */
  double cosine, sine;
  double value, tangentValue;
} Turn;

static inline double Mass(const Flow *flow, CoterieLocal node)
{
  return flow->normalized ? (double)flow->op.block->degree[node] : 1;
}

static PetscErrorCode FindTurn(Flow *flow, Turn *turn)
{
  const CoterieBlock *block = flow->op.block;
  double              pp = 0, px = 0, pBp = 0, pBx = 0;

  PetscFunctionBegin;
  PetscCall(CoterieBlockUpdateGhosts(block, MPI_FLOAT, flow->p));
  PetscCall(CoterieOperatorApplyFloat(&flow->op, flow->p, flow->Bp));
  for (CoterieLocal i = 0; i < block->n; i++) {
    const double p = flow->p[i], heavyP = Mass(flow, i) * p;

    pp += heavyP * p;
    px += heavyP * flow->x[i];
    pBp += p * flow->Bp[i];
    pBx += p * flow->Bx[i];
  }
  double sums[] = {pp, px, pBp, pBx};
  PetscCall(CoterieAllreduce(block->comm, sums, 4, MPI_DOUBLE, MPI_SUM));
  const double along = sums[1], square = sums[0] - along * along, inverseLength = square > 0 ? 1 / sqrt(square) : 0;
  const double xBx = flow->value, uBx = (sums[3] - along * xBx) * inverseLength;
  const double uBu = (sums[2] - along * (2 * sums[3] - along * xBx)) * inverseLength * inverseLength;
  const double angle = atan2(2 * uBx, xBx - uBu) / 2, radius = hypot(uBx, (xBx - uBu) / 2);
  *turn = (Turn){along, inverseLength, cos(angle), sin(angle), (xBx + uBu) / 2 + radius, (xBx + uBu) / 2 - radius};
  /* The first direction is the start itself. */
  if (flow->fromRest) *turn = (Turn){.inverseLength = inverseLength, .sine = 1, .value = uBu, .tangentValue = uBu};
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Moves x, and leaves the next direction in p: the gradient, plus momentum along the tangent. */
static PetscErrorCode Advance(Flow *flow, const Turn *turn, double *residual)
{
  const CoterieBlock *block = flow->op.block;
  const double        xFromP = turn->sine * turn->inverseLength, xFromX = turn->cosine - xFromP * turn->along;
  const double        tFromP = turn->cosine * turn->inverseLength, tFromX = -turn->sine - tFromP * turn->along;
  const double        value = turn->value;
  double *restrict x = flow->x, *restrict Bx = flow->Bx, *restrict gradient = flow->Bp;
  float *restrict p = flow->p;
  double gg = 0, gBt = 0;

  PetscFunctionBegin;
  for (CoterieLocal i = 0; i < block->n; i++) {
    const double mass = Mass(flow, i), Bp = gradient[i];
    const double tangent = tFromX * x[i] + tFromP * p[i], Bt = tFromX * Bx[i] + tFromP * Bp;

    x[i] = xFromX * x[i] + xFromP * p[i];
    Bx[i] = xFromX * Bx[i] + xFromP * Bp;
    gradient[i] = Bx[i] / mass - value * x[i];
    p[i] = (float)tangent;
    gg += mass * gradient[i] * gradient[i];
    gBt += gradient[i] * Bt;
  }
  double sums[] = {gg, gBt};
  PetscCall(CoterieAllreduce(block->comm, sums, 2, MPI_DOUBLE, MPI_SUM));
  const double momentum = value > turn->tangentValue ? sums[1] / (value - turn->tangentValue) : 0;
  const double length = sqrt(sums[0]), shorten = length > 0 ? 1 / hypot(length, momentum) : 0;
  for (CoterieLocal i = 0; i < block->n; i++) p[i] = (float)((gradient[i] + momentum * p[i]) * shorten);
  flow->value = value;
  flow->fromRest = false;
  *residual = flow->normalized ? length : length / CoterieResidualScale(block, value);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieOjaSigns(const CoterieBlock *block, const CoterieOjaSettings *settings, int8_t sign[],
                               CoterieEnding *ending)
{
  const CoterieLocal n = block->n;
  Flow               flow = {.op = {.block = block}, .normalized = settings->normalized, .fromRest = true};

  PetscFunctionBegin;
  if (!flow.normalized) PetscCall(CoterieOperatorDeflate(block, &flow.op));
  PetscCall(PetscCalloc4(n, &flow.x, n, &flow.Bx, n, &flow.Bp, n + block->ghostCount, &flow.p));
  for (CoterieLocal i = 0; i < n; i++) flow.p[i] = (float)CoterieRandomStart(block, i, settings->attempt);
  *ending = COTERIE_SETTLED;
  for (int64_t step = 1; *ending == COTERIE_SETTLED; step++) {
    Turn   turn = {0};
    double residual = 0;

    PetscCall(FindTurn(&flow, &turn));
    PetscCall(Advance(&flow, &turn, &residual));
    PetscCall(CoterieBlockTrace(block, residual));
    if (residual <= settings->tolerance) break;
    PetscCall(CoterieBlockStep(block, step, settings->steps, ending));
  }
  for (CoterieLocal i = 0; i < n; i++) sign[i] = flow.x[i] < 0 ? -1 : 1;
  PetscCall(PetscFree4(flow.x, flow.Bx, flow.Bp, flow.p));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Bisect(const CoterieOptions *options, const CoterieBlock *block, int8_t sign[],
                             CoterieEnding *ending)
{
  const CoterieOjaSettings settings = {.tolerance = CoterieOptionReal(options, "tolerance"),
                                       .steps = CoterieOptionInteger(options, "max-steps")};

  return CoterieOjaSigns(block, &settings, sign, ending);
}

static PetscErrorCode Detect(CoterieDetector detector, CoterieGraph graph, CoteriePartition partition)
{
  return CoterieSplitDetect(detector, graph, &(const CoterieBisector){Bisect, "first_split_residual"}, partition);
}

static CoterieCost Cost(const CoterieOptions *options, const CoterieWorkload *workload)
{
  return CoterieSplitCost(options, workload, COTERIE_OJA_NODE_BYTES, sizeof(float), 250);
}

static const CoterieOption ojaOptions[] = {COTERIE_SPLIT_OPTIONS, COTERIE_OPTION_TOLERANCE, {0}};

const CoterieMethod CoterieOja = {.name = "oja",
                                  .summary = "splits by the leading eigenvector of modularity, found by Oja's rule",
                                  .options = ojaOptions,
                                  .detect = Detect,
                                  .cost = Cost};
