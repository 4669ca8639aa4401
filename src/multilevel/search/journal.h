/* Deadlines and checkpoints inside a step of a search.

   All that a step does follows from the outcomes of its local moving. So a checkpoint holds those outcomes and the
   state of the moving under way, and a resumed step runs again from its start, taking each outcome from the journal. */
#pragma once

#include "multilevel/move/move.h"

typedef enum {
  COTERIE_GO_ON,
  COTERIE_HURRY,  /* the deadline has passed: move no more nodes, and return a valid partition */
  COTERIE_ABANDON /* the result is not wanted */
} CoterieVerdict;

/* Zeroed, it only moves nodes. */
typedef struct {
  PetscErrorCode (*poll)(void *context, CoterieVerdict *verdict); /* collective; called before each sweep */
  void          *context;
  bool           records; /* checkpoints may be asked for */
  CoterieVerdict verdict;

  CoterieBundle       outcomes; /* and, until it is taken up, a resumed mover's state */
  int                 next;     /* the number of the next outcome */
  const CoterieMover *mover;    /* under way */
} CoterieJournal;

/* All are collective. */

/* Local moving on any level, as move.h describes it. */
PetscErrorCode CoterieMoveNodes(CoterieJournal *journal, const CoterieLevel *level, const CoterieObjective *objective,
                                const CoterieMoveRules *rules, PetscInt label[], double *gain);

PetscErrorCode CoterieJournalPoll(CoterieJournal *journal);

/* Forgets the outcomes, when a step has ended. */
PetscErrorCode CoterieJournalReset(CoterieJournal *journal);

PetscErrorCode CoterieJournalSave(const CoterieJournal *journal, CoterieBundle *bundle);
PetscErrorCode CoterieJournalLoad(CoterieJournal *journal, const CoterieBundle *bundle);
