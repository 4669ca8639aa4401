/* Each rank peels its own nodes as far as it can, and then tells the owners of their neighbours. Alone, that takes a
   round for each step of a chain whose nodes lie on different ranks. But a node with just k neighbours goes as soon as
   one of them does, so a connected piece of such nodes goes as a whole. A peeling that drags on finds those pieces. */
#include "core/tally.h"
#include "graph/components.h"
#include "graph/filter.h"

/* Finding the pieces costs about as much as this many short rounds. */
enum { ROUNDS_BEFORE_PIECES = 32 };

typedef struct {
  CoterieRows  *rows;
  int64_t       k;
  bool         *inCore;
  CoterieLocal *neighbors; /* of each own node, less those that are known to be peeled */
  CoterieLocal *doomed;    /* the nodes that have left the core; the first `peeled` have told their neighbours */
  int64_t       doomedCount, peeled;
} Peeling;

static inline void Doom(Peeling *peeling, CoterieLocal node)
{
  if (!peeling->inCore[node]) return;
  peeling->inCore[node] = false;
  peeling->doomed[peeling->doomedCount++] = node;
}

static inline void LoseNeighbor(Peeling *peeling, CoterieLocal node)
{
  if (--peeling->neighbors[node] < peeling->k) Doom(peeling, node);
}

/* `counts` gets how many nodes were peeled on all ranks, and the bytes that they sent. A rank that sends none has
 * finished. */
static PetscErrorCode PeelRound(Peeling *peeling, CoterieExchange *exchange, int64_t counts[2])
{
  const CoterieRows *rows = peeling->rows;

  PetscFunctionBegin;
  counts[0] = -peeling->peeled;
  while (peeling->peeled < peeling->doomedCount && !CoterieExchangeIsFull(exchange)) {
    const CoterieLocal node = peeling->doomed[peeling->peeled++];

    for (int64_t e = rows->offset[node]; e < rows->offset[node + 1]; e++) {
      const CoterieLocal other = rows->neighbor[e];

      if (other < rows->n) LoseNeighbor(peeling, other);
      else
        PetscCall(CoterieExchangePost(exchange, CoterieLayoutOwner(rows->layout, rows->ghost[other - rows->n]),
                                      &rows->ghost[other - rows->n]));
    }
  }
  counts[0] += peeling->peeled;
  counts[1] = (int64_t)exchange->posted;
  PetscCall(CoterieExchangeDeliverAndSum(exchange, 2, counts));
  for (int64_t i = 0; i < CoterieExchangeCount(exchange, PetscInt); i++)
    LoseNeighbor(peeling, (CoterieLocal)(((const PetscInt *)exchange->inbox.data)[i] - rows->layout->rstart));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Dooms the pieces of nodes with just k neighbours that touch a doomed node which is not peeled yet. `doomed` counts
   their nodes on all ranks. */
static PetscErrorCode DoomPieces(Peeling *peeling, int64_t *doomed)
{
  CoterieRows       *rows = peeling->rows;
  const CoterieLocal n = rows->n;
  const int64_t      waiting = peeling->doomedCount - peeling->peeled;
  PetscInt          *group, *piece, *touched;
  int64_t           *touches, *fate;

  PetscFunctionBegin;
  PetscCall(PetscMalloc3(n + rows->ghostCount, &group, n, &piece, waiting, &touched));
  for (CoterieLocal i = 0; i < n; i++) group[i] = peeling->inCore[i] && peeling->neighbors[i] == peeling->k ? 0 : -1;
  for (int64_t w = 0; w < waiting; w++) group[peeling->doomed[peeling->peeled + w]] = 0;
  PetscCall(CoterieRowsUpdateGhosts(rows, sizeof(PetscInt), group));
  PetscCall(CoterieRowsComponents(rows, group, NULL, piece));
  for (int64_t w = 0; w < waiting; w++) touched[w] = piece[peeling->doomed[peeling->peeled + w]];
  PetscCall(CoterieLayoutCount(rows->layout, waiting, touched, &touches));
  PetscCall(PetscMalloc1(n, &fate));
  PetscCall(CoterieLayoutFetchShared(rows->layout, sizeof(int64_t), touches, n, piece, fate));
  *doomed = -peeling->doomedCount;
  for (CoterieLocal i = 0; i < n; i++) {
    if (fate[i]) Doom(peeling, i);
  }
  *doomed += peeling->doomedCount;
  PetscCall(PetscFree(fate));
  PetscCall(PetscFree(touches));
  PetscCall(PetscFree3(group, piece, touched));
  PetscCall(CoterieAllreduce(rows->layout->comm, doomed, 1, MPI_INT64_T, MPI_SUM));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieRowsFindCore(CoterieRows *rows, int64_t k, bool inCore[])
{
  Peeling         peeling = {.rows = rows, .k = k, .inCore = inCore};
  CoterieExchange exchange;
  int64_t         counts[2] = {0, 1}, patience = ROUNDS_BEFORE_PIECES, rounds = 0, byRounds = 0, byPieces;

  PetscFunctionBegin;
  PetscCall(PetscMalloc2(rows->n, &peeling.neighbors, rows->n, &peeling.doomed));
  for (CoterieLocal i = 0; i < rows->n; i++) {
    inCore[i] = true;
    if ((peeling.neighbors[i] = (CoterieLocal)CoterieRowsLength(rows, i)) < k) Doom(&peeling, i);
  }
  PetscCall(CoterieExchangeOpen(rows->layout->comm, &exchange));
  while (counts[1]) {
    PetscCall(PeelRound(&peeling, &exchange, counts));
    byRounds += counts[0];
    if (++rounds < patience) continue;
    PetscCall(DoomPieces(&peeling, &byPieces));
    /* Where the rounds do as well, as on a grid, the pieces are sought ever more seldom. */
    patience = byPieces > byRounds ? ROUNDS_BEFORE_PIECES : 2 * patience;
    rounds = 0;
    byRounds = -byPieces;
  }
  PetscCall(CoterieExchangeClose(&exchange));
  PetscCall(PetscFree2(peeling.neighbors, peeling.doomed));
  PetscFunctionReturn(PETSC_SUCCESS);
}
