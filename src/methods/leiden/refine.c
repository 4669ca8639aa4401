/* Refinement. Every node starts as a part, and a node that is still alone joins the neighbouring part of its community
   that gains most. A part's founder never leaves once it has company, so every part is connected. The one danger is a
   founder who leaves just as another joins: nobody may join a founder during the founder's own sub-round. */
#include "methods/leiden/search.h"

enum { MOST_ATTEMPTS = 8 };

/* `turn` becomes 1 for the nodes that have to try again, and else 0. */
static PetscErrorCode JoinTogether(CoterieChooser *chooser, int subround, int64_t count, CoterieLocal nodes[],
                                   uint8_t turn[], bool *blocked)
{
  CoterieLabeling *parts = chooser->labeling;
  int64_t          alone = 0, allowed = 0;

  PetscFunctionBegin;
  for (int64_t v = 0; v < count; v++) {
    const CoterieLocal node = nodes[v];

    turn[node] = 0;
    nodes[alone] = node;
    alone += CoterieLabelingTotal(parts, CoterieLabelingHome(parts, node)) == parts->level->degree[node];
  }
  PetscCall(CoterieLabelingRefresh(parts, alone, nodes));
  PetscCall(CoterieChoose(chooser, alone, nodes));
  CoterieMove *move = chooser->moves.data;
  for (int64_t m = 0; m < CoterieBufferCount(&chooser->moves, CoterieMove); m++) {
    if (parts->level->sequential || CoterieChooserSubround(chooser, CoterieLabelingId(parts, move[m].to)) != subround)
      move[allowed++] = move[m];
    else turn[move[m].node] = *blocked = true;
  }
  PetscCall(CoterieLabelingApply(parts, allowed, move));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieRefine(const CoterieLevel *level, const CoterieLocal community[], double resolution,
                             uint64_t seed, PetscInt *part[], PetscInt *count)
{
  CoterieLabeling parts;
  CoterieChooser  chooser = {.labeling = &parts, .resolution = resolution, .fence = community};
  uint8_t        *turn;
  bool           *founder, blocked = true;

  PetscFunctionBegin;
  PetscCall(CoteriePhaseBegin("leiden.refine"));
  PetscCall(CoterieLabelingOpen(level, NULL, &parts));
  PetscCall(CoterieChooserOpen(&chooser));
  PetscCall(PetscMalloc2(level->n + 1, &turn, level->n, &founder));
  memset(turn, 1, level->n);
  for (int attempt = 0; blocked && attempt < MOST_ATTEMPTS; attempt++) {
    blocked = false;
    CoterieChooserSchedule(&chooser, CoterieSubseed(seed, attempt), false, turn);
    for (int s = 0; s < chooser.subrounds; s++) {
      const int64_t start = chooser.start[s], end = chooser.start[s + 1];

      if (!level->sequential) PetscCall(JoinTogether(&chooser, s, end - start, chooser.order + start, turn, &blocked));
      for (int64_t v = start; level->sequential && v < end; v++)
        PetscCall(JoinTogether(&chooser, s, 1, chooser.order + v, turn, &blocked));
    }
    PetscCall(CoterieAny(level->comm, &blocked));
  }
  PetscCall(CoterieLabelingGetIds(&parts, part));
  for (CoterieLocal i = 0; i < level->n; i++) founder[i] = (*part)[i] == level->layout->rstart + i;
  PetscCall(CoterieChooserClose(&chooser));
  PetscCall(CoterieLabelingClose(&parts));
  PetscCall(CoterieLevelNumber(level, founder, *part, count));
  PetscCall(PetscFree2(turn, founder));
  PetscCall(CoteriePhaseEnd("leiden.refine"));
  PetscFunctionReturn(PETSC_SUCCESS);
}
