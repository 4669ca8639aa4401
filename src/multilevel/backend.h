/* The steps of the engine that walk a level's entries or its communities' totals. The CPU fills this table in host/,
   and the GPU in device/. All that decides the course of a run lies outside them, and both give the same bits. */
#pragma once

#include "core/base.h"

typedef struct CoterieLevel      CoterieLevel;
typedef struct CoterieMover      CoterieMover;
typedef struct CoterieMembers    CoterieMembers;
typedef struct CoterieCoarseRows CoterieCoarseRows;

/* Local moving; move/sweep.c calls them. All but `visit`, `read` and `write` are collective. */
typedef struct {
  /* Makes mover->arrays, whose pointers are the host's, those of the backend. */
  PetscErrorCode (*open)(CoterieMover *mover);
  PetscErrorCode (*close)(CoterieMover *mover);

  /* Copies to the host from one of those arrays, and back. The two places may be the same. */
  PetscErrorCode (*read)(const CoterieMover *mover, void *to, const void *from, size_t bytes);
  PetscErrorCode (*write)(const CoterieMover *mover, void *to, const void *from, size_t bytes);

  /* Adds up the communities' totals afresh. With `caches`, each own node then takes its community's, and `largest` is
     the greatest of them here. */
  PetscErrorCode (*countTotals)(CoterieMover *mover, bool caches, double *largest);

  /* Takes up the sweep's list of visits, and makes room for a sub-round of mover->mostSlots nodes. */
  PetscErrorCode (*beginSweep)(CoterieMover *mover);

  /* The visits from `first` up to `end`, which are all of long rows or all of other blocks. */
  PetscErrorCode (*visit)(CoterieMover *mover, int64_t first, int64_t end);

  /* For the moves of the sub-round, as move/check.h describes them. `settle` adds to mover->tally. */
  PetscErrorCode (*propose)(CoterieMover *mover);
  PetscErrorCode (*check)(CoterieMover *mover);
  PetscErrorCode (*settle)(CoterieMover *mover);

  /* Updates the ghosts of all own nodes. */
  PetscErrorCode (*updateGhosts)(CoterieMover *mover);

  /* Updates the ghosts of the nodes that are flagged as changed, and adds up mover->tally over the ranks. */
  PetscErrorCode (*publish)(CoterieMover *mover);

  /* Chooses the next sweep's nodes: all, or those that were woken. */
  PetscErrorCode (*activate)(CoterieMover *mover, bool all);
} CoterieMovingSteps;

/* The labels are on the host, and include the ghosts'. */
typedef struct {
  const CoterieMovingSteps *moving;

  /* Not collective. Appends to `rows` one for each group of members, by the neighbours' `coarse` nodes, of which there
     are `count`. */
  PetscErrorCode (*sumRows)(const CoterieLevel *level, const PetscInt coarse[], PetscInt count,
                            const CoterieMembers *members, CoterieCoarseRows *rows);

  /* Not collective. The weight of this rank's entries whose ends have the same label. */
  PetscErrorCode (*sumInside)(const CoterieLevel *level, const PetscInt label[], int64_t *sum);

  /* Collective. For each own node, the lowest position that positive entries connect it to inside its community. */
  PetscErrorCode (*findPieces)(const CoterieLevel *level, const PetscInt label[], PetscInt piece[]);

  /* Optional, and not collective. Before the level's rows are freed. */
  PetscErrorCode (*forget)(const CoterieLevel *level);
} CoterieBackend;

extern const CoterieBackend CoterieHostBackend, CoterieDeviceBackend;
