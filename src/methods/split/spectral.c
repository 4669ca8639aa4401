/* Newman's method: split by the signs of the eigenvector of B's largest eigenvalue.

   That vector maximises x.Bx among real x, of which the signs are the nearest split. SLEPc finds it from products
   with a shell matrix, by Krylov-Schur unless -eps_type says otherwise, to a residual of --tolerance times the
   eigenvalue. Source: Newman (2006), "Modularity and community structure in networks". */
#include "methods/split/spectral.h"

#include "methods/split/oja.h"
#include "methods/split/operator.h"
#include "methods/split/split.h"

#include <slepceps.h>

enum {
  /* A longer basis saves products, most of all among close eigenvalues, but is dear once it leaves the cache. */
  SHORTEST_BASIS = 12,
  LONGEST_BASIS = 24,
  BASIS_VALUES = 1 << 21,
  COMPLAINT_BYTES = 256,
  FEWEST_NODES = 16 /* on fewer, setting SLEPc up takes longer than solving, and some of its solvers refuse */
};

typedef struct {
  CoterieOperator op;
  double         *withGhosts;
  int64_t         products, mostProducts;
  CoterieEnding   ending;
} Problem;

static PetscErrorCode Multiply(Mat shell, Vec in, Vec out)
{
  Problem      *problem;
  const double *x;
  double       *y;

  PetscFunctionBegin;
  PetscCall(MatShellGetContext(shell, &problem));
  const CoterieBlock *block = problem->op.block;
  PetscCall(VecGetArrayRead(in, &x));
  PetscCall(VecGetArrayWrite(out, &y));
  if (block->halo) {
    PetscCall(PetscArraycpy(problem->withGhosts, x, block->n));
    PetscCall(CoterieBlockUpdateGhosts(block, MPI_DOUBLE, problem->withGhosts));
  }
  PetscCall(CoterieOperatorApply(&problem->op, block->halo ? problem->withGhosts : x, y));
  PetscCall(VecRestoreArrayWrite(out, &y));
  PetscCall(VecRestoreArrayRead(in, &x));
  problem->products++;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RelativeResidual(EPS eps, PetscScalar real, PetscScalar imaginary, PetscReal residual,
                                       PetscReal *relative, void *context)
{
  (void)eps, (void)imaginary;
  *relative = residual / CoterieResidualScale(((Problem *)context)->op.block, real);
  return PETSC_SUCCESS;
}

static PetscErrorCode TestForStop(EPS eps, PetscInt iterations, PetscInt mostIterations, PetscInt converged,
                                  PetscInt wanted, EPSConvergedReason *reason, void *context)
{
  Problem *problem = context;

  PetscFunctionBegin;
  PetscCall(EPSStoppingBasic(eps, iterations, mostIterations, converged, wanted, reason, NULL));
  if (*reason != EPS_CONVERGED_ITERATING) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(CoterieBlockStep(problem->op.block, problem->products, problem->mostProducts, &problem->ending));
  if (problem->ending != COTERIE_SETTLED) *reason = EPS_DIVERGED_ITS;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// NOLINTNEXTLINE(readability-non-const-parameter): SLEPc fixes the signature
static PetscErrorCode Trace(EPS eps, PetscInt iterations, PetscInt converged, PetscScalar *real, PetscScalar *imaginary,
                            PetscReal *errors, PetscInt count, void *context)
{
  (void)eps, (void)iterations, (void)converged, (void)real, (void)imaginary;
  return count ? CoterieBlockTrace(((Problem *)context)->op.block, errors[0]) : PETSC_SUCCESS;
}

static PetscErrorCode CreateSolver(Problem *problem, double tolerance, Mat *shell, EPS *eps)
{
  const CoterieBlock *block = problem->op.block;
  const PetscInt      basis = PetscClipInterval(BASIS_VALUES / block->size, SHORTEST_BASIS, LONGEST_BASIS);
  PetscBool           direct;

  PetscFunctionBegin;
  PetscCall(MatCreateShell(block->comm, block->n, block->n, block->size, block->size, problem, shell));
  PetscCall(MatShellSetOperation(*shell, MATOP_MULT, (void *)Multiply)); /* the type varies by release */
  PetscCall(MatSetOption(*shell, MAT_SYMMETRIC, PETSC_TRUE));
  PetscCall(EPSCreate(block->comm, eps));
  PetscCall(EPSSetOperators(*eps, *shell, NULL));
  PetscCall(EPSSetProblemType(*eps, EPS_HEP));
  PetscCall(EPSSetWhichEigenpairs(*eps, EPS_LARGEST_REAL));
  PetscCall(EPSSetDimensions(*eps, 1, basis, PETSC_DEFAULT));
  PetscCall(EPSSetTolerances(*eps, tolerance, (PetscInt)problem->mostProducts));
  PetscCall(EPSSetConvergenceTestFunction(*eps, RelativeResidual, problem, NULL));
  PetscCall(EPSSetStoppingTestFunction(*eps, TestForStop, problem, NULL));
  PetscCall(EPSMonitorSet(*eps, Trace, problem, NULL));
  PetscCall(EPSSetFromOptions(*eps));
  PetscCall(PetscObjectTypeCompare((PetscObject)*eps, EPSLAPACK, &direct));
  if (direct) PetscCall(EPSSetStoppingTest(*eps, EPS_STOP_BASIC));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Solve(const CoterieBlock *block, EPS eps, Vec vector, CoterieEnding *ending)
{
  PetscInt converged;
  double  *x;
  BV       basis;

  PetscFunctionBegin;
  PetscCall(VecGetArrayWrite(vector, &x));
  for (CoterieLocal i = 0; i < block->n; i++) x[i] = CoterieRandomStart(block, i, 0);
  PetscCall(VecRestoreArrayWrite(vector, &x));
  PetscCall(EPSSetInitialSpace(eps, 1, &vector));
  PetscCall(EPSSolve(eps));
  PetscCall(EPSGetConverged(eps, &converged));
  if (converged) PetscCall(EPSGetEigenvector(eps, 0, vector, NULL));
  else {
    PetscCall(EPSGetBV(eps, &basis));
    PetscCall(BVCopyVec(basis, 0, vector)); /* the best guess so far */
    *ending = PetscMax(*ending, COTERIE_STEP_LIMIT);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieSpectralSigns(const CoterieBlock *block, double tolerance, int64_t products, int8_t sign[],
                                    CoterieEnding *ending)
{
  Problem       problem = {.mostProducts = products};
  const double *x;
  Mat           shell;
  EPS           eps;
  Vec           vector;

  PetscFunctionBegin;
  if (block->size < FEWEST_NODES) {
    PetscCall(CoterieOjaSigns(block, &(CoterieOjaSettings){.tolerance = tolerance, .steps = products}, sign, ending));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(CoterieOperatorDeflate(block, &problem.op));
  if (block->halo) PetscCall(PetscMalloc1(block->n + block->ghostCount, &problem.withGhosts));
  PetscCall(CreateSolver(&problem, tolerance, &shell, &eps));
  PetscCall(MatCreateVecs(shell, &vector, NULL));
  PetscCall(Solve(block, eps, vector, &problem.ending));
  PetscCall(VecGetArrayRead(vector, &x));
  for (CoterieLocal i = 0; i < block->n; i++) sign[i] = x[i] < 0 ? -1 : 1;
  PetscCall(VecRestoreArrayRead(vector, &x));
  *ending = problem.ending;
  PetscCall(VecDestroy(&vector));
  PetscCall(EPSDestroy(&eps));
  PetscCall(MatDestroy(&shell));
  PetscCall(PetscFree(problem.withGhosts));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode KeepComplaint(MPI_Comm comm, int line, const char function[], const char file[],
                                    PetscErrorCode code, PetscErrorType type, const char message[], void *complaint)
{
  (void)comm, (void)line, (void)function, (void)file;
  if (type == PETSC_ERROR_INITIAL && message)
    snprintf(complaint, COMPLAINT_BYTES, "%.*s", (int)strcspn(message, "\n"), message);
  return code;
}

/* Every rank sets a solver up on a graph without edges. In a real solve, one rank alone could meet a bad option. */
PetscErrorCode CoterieSpectralPrepare(MPI_Comm comm)
{
  enum { NODES = 128 };
  const int64_t      zeros[NODES + 1] = {0};
  const CoterieBlock block = {.comm = PETSC_COMM_SELF, .n = NODES, .size = NODES, .offset = zeros, .degree = zeros};
  Problem            problem = {.op = {.block = &block}, .mostProducts = 1};
  char               complaint[COMPLAINT_BYTES] = "";
  PetscBool          initialized;
  Mat                shell = NULL;
  EPS                eps = NULL;

  PetscFunctionBegin;
  PetscCall(SlepcInitialized(&initialized));
  if (!initialized) PetscCall(SlepcInitializeNoArguments());
  PetscCall(PetscPushErrorHandler(KeepComplaint, complaint));
  const bool refused = CreateSolver(&problem, COTERIE_EIGENVECTOR_TOLERANCE, &shell, &eps) || EPSSetUp(eps);
  PetscCall(PetscPopErrorHandler());
  PetscCall(EPSDestroy(&eps));
  PetscCall(MatDestroy(&shell));
  PetscCheck(!refused, comm, COTERIE_ERR_INPUT, "SLEPc refuses these options: %s", complaint);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Bisect(const CoterieOptions *options, const CoterieBlock *block, int8_t sign[],
                             CoterieEnding *ending)
{
  return CoterieSpectralSigns(block, CoterieOptionReal(options, "tolerance"),
                              CoterieOptionInteger(options, "max-steps"), sign, ending);
}

static PetscErrorCode Check(const CoterieOptions *options)
{
  return CoterieSpectralPrepare(options->comm);
}

static PetscErrorCode Detect(CoterieDetector detector, CoterieGraph graph, CoteriePartition partition)
{
  return CoterieSplitDetect(detector, graph, &(const CoterieBisector){Bisect, "first_split_residual"}, partition);
}

static CoterieCost Cost(const CoterieOptions *options, const CoterieWorkload *workload)
{
  return CoterieSplitCost(options, workload, (SHORTEST_BASIS + 3) * sizeof(double), sizeof(double), 250);
}

static const CoterieOption spectralOptions[] = {COTERIE_SPLIT_OPTIONS, COTERIE_OPTION_TOLERANCE, {0}};

const CoterieMethod CoterieSpectral = {.name = "spectral",
                                       .summary = "splits by the leading eigenvector of modularity, found by SLEPc",
                                       .options = spectralOptions,
                                       .check = Check,
                                       .detect = Detect,
                                       .cost = Cost};
