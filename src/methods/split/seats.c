#include "methods/split/seats.h"

enum {
  SMALL_WAVE = COTERIE_WAVES - 1,
  QUARTERS = SMALL_WAVE / 2,
  ALWAYS_SMALL_COST = 1 << 17 /* below it messages would cost more than they save; -coterie_split_small_cost sets it */
};

typedef struct {
  int64_t pieces, nodes, cost;
} Load;

enum { WORDS = COTERIE_WAVES * sizeof(Load) / sizeof(int64_t) }; /* in the loads of all waves */

static void AddPiece(Load *load, const CoterieSet *piece)
{
  *load = (Load){load->pieces + 1, load->nodes + piece->all.nodes, load->cost + CoterieAmountCost(piece->all)};
}

/* Large pieces are lined up and cut into quarters, and one that fills a quarter by itself has the wave after.
   A large piece outweighs a rank's share of a quarter, so no wave has more pieces than there are ranks. */
static PetscErrorCode ChooseWaves(CoterieGraph graph, const CoterieCensus *pieces, const bool wanted[],
                                  CoterieSeat seats[])
{
  PetscInt alwaysSmall = ALWAYS_SMALL_COST;
  int64_t  total = 0, before = 0;

  PetscFunctionBegin;
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-coterie_split_small_cost", &alwaysSmall, NULL));
  for (CoterieLocal p = 0; p < pieces->count; p++) {
    seats[p] = (CoterieSeat){.wave = wanted[p] && CoterieLeads(&pieces->sets[p]) ? SMALL_WAVE : -1};
    if (seats[p].wave >= 0) total += CoterieAmountCost(pieces->sets[p].all);
  }
  PetscCall(CoteriePrefixSum(graph->comm, total, NULL, &total));
  const int64_t quarter = total / QUARTERS + 1, small = PetscMax(quarter / graph->layout->size, alwaysSmall);
  for (CoterieLocal p = 0; p < pieces->count; p++) {
    const int64_t cost = CoterieAmountCost(pieces->sets[p].all);

    if (seats[p].wave >= 0 && cost > small) before += cost;
  }
  PetscCall(CoteriePrefixSum(graph->comm, before, &before, NULL));
  for (CoterieLocal p = 0; p < pieces->count; p++) {
    const int64_t cost = CoterieAmountCost(pieces->sets[p].all);

    if (seats[p].wave < 0 || cost <= small) continue;
    seats[p].wave = 2 * (int)(before / quarter) + (cost >= quarter);
    before += cost;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The whole number of `ranks` that `part` of `whole` stands for. */
static PetscMPIInt Share(int64_t ranks, int64_t part, int64_t whole)
{
  return (PetscMPIInt)((double)ranks * ((double)part / (double)whole));
}

/* Every team has one rank, and the spare ones go by cost. */
static PetscMPIInt TeamStart(PetscMPIInt size, Load before, Load wave)
{
  return (PetscMPIInt)before.pieces + Share(size - wave.pieces, before.cost, wave.cost);
}

PetscErrorCode CoterieSeatPieces(CoterieGraph graph, const CoterieCensus *pieces, const bool wanted[],
                                 CoterieSeat seats[], int64_t waveNodes[COTERIE_WAVES])
{
  const PetscMPIInt size = graph->layout->size;
  Load              all[COTERIE_WAVES] = {{0}}, before[COTERIE_WAVES];
  int64_t           waveStart[COTERIE_WAVES + 1] = {0};

  PetscFunctionBegin;
  PetscCall(ChooseWaves(graph, pieces, wanted, seats));
  for (CoterieLocal p = 0; p < pieces->count; p++) {
    if (seats[p].wave >= 0) AddPiece(&all[seats[p].wave], &pieces->sets[p]);
  }
  PetscCallMPI(MPI_Exscan(all, before, WORDS, MPI_INT64_T, MPI_SUM, graph->comm));
  if (graph->layout->rstart == 0) memset(before, 0, sizeof(before));
  PetscCall(CoterieAllreduce(graph->comm, all, WORDS, MPI_INT64_T, MPI_SUM));
  for (int w = 0; w < COTERIE_WAVES; w++) {
    waveNodes[w] = all[w].nodes;
    waveStart[w + 1] = waveStart[w] + all[w].nodes;
  }
  for (CoterieLocal p = 0; p < pieces->count; p++) {
    CoterieSeat *seat = &seats[p];
    const int    w = seat->wave;

    if (w < 0) continue;
    seat->slot = (PetscInt)(waveStart[w] + before[w].nodes);
    seat->rank = w == SMALL_WAVE ? Share(size, before[w].cost, all[w].cost) : TeamStart(size, before[w], all[w]);
    AddPiece(&before[w], &pieces->sets[p]);
    seat->ranks = w == SMALL_WAVE ? 1 : TeamStart(size, before[w], all[w]) - seat->rank;
  }
  PetscCall(CoterieCensusShare(graph, pieces, sizeof(*seats), seats));
  PetscFunctionReturn(PETSC_SUCCESS);
}
