/* The configuration model on one rank: joins the loose edge ends (stubs) of a group of nodes at random, without
   self-loops or repeated pairs. */
#pragma once

#include "generate/generate.h"

typedef struct {
  int64_t        id;
  int32_t        stubs;
  int32_t        lastPartner; /* scratch */
  const int64_t *community;   /* those in which it may not find a partner */
} CoterieWireNode;

/* Not collective. Adds the edges to the draft and their number to `joined`. Each node lists `communityCount`
   communities. Nodes choose their partners in turn, so the few stubs that find none are fewest when hubs come first. */
PetscErrorCode CoterieWire(CoterieDraft *draft, CoterieDraws *draws, int32_t count, CoterieWireNode node[],
                           int communityCount, int64_t *joined);
