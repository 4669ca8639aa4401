#include "graph/idfetch.h"

#include "core/layout.h"

enum { TYPICAL_ID_BYTES = 64 };

static PetscErrorCode FetchText(const CoterieText *owned, PetscLayout layout, int64_t count, const PetscInt position[],
                                CoterieText *fetched)
{
  CoterieMail mail;
  int64_t     asked = 0, answered = 0;

  PetscFunctionBegin;
  PetscCall(CoterieMailOpen(layout->comm, &mail));
  for (bool more = true; more;) {
    for (; asked < count && mail.posted <= mail.roundBytes * sizeof(PetscInt) / TYPICAL_ID_BYTES; asked++)
      PetscCall(CoterieMailPost(&mail, CoterieLayoutOwner(layout, position[asked]), &position[asked]));
    more = asked < count;
    PetscCall(CoterieMailDeliver(&mail, &more));
    for (PetscMPIInt r = 0; r < mail.size; r++) {
      for (PetscInt wanted; CoterieMailHasUnread(&mail, r);) {
        CoterieMailTake(&mail, r, &wanted);
        PetscCall(CoterieMailPostString(&mail, r, CoterieTextGet(owned, wanted - layout->rstart)));
      }
    }
    PetscCall(CoterieMailDeliver(&mail, NULL));
    for (; answered < asked; answered++)
      PetscCall(
          CoterieTextAppend(fetched, CoterieMailTakeString(&mail, CoterieLayoutOwner(layout, position[answered]))));
  }
  PetscCall(CoterieMailClose(&mail));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieIdsFetch(const CoterieIds *ids, PetscLayout layout, int64_t count, const PetscInt position[],
                               CoterieIds *fetched)
{
  PetscFunctionBegin;
  *fetched = (CoterieIds){.kind = ids->kind == COTERIE_IDS_POSITIONS ? COTERIE_IDS_SIGNED : ids->kind};
  if (ids->kind != COTERIE_IDS_TEXT) PetscCall(PetscMalloc1(count, &fetched->number));
  if (ids->kind == COTERIE_IDS_TEXT) PetscCall(FetchText(&ids->text, layout, count, position, &fetched->text));
  else if (ids->kind != COTERIE_IDS_POSITIONS)
    PetscCall(CoterieLayoutFetch(layout, sizeof(int64_t), ids->number, count, position, fetched->number));
  else {
    for (int64_t i = 0; i < count; i++) fetched->number[i] = position[i];
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
