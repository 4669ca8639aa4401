/* Decoding the successor lists of a BVGraph (Boldi and Vigna 2004, "The WebGraph framework I"). A list has three parts:
   blocks that it copies from an earlier list, intervals of consecutive nodes, and the rest as gaps. Not collective. */
#pragma once

#include "core/buffer.h"
#include "io/webgraph/properties.h"

typedef struct {
  int64_t       node; /* -1 while the place holds no list */
  CoterieBuffer successors;
} CoterieSuccessors;

typedef struct {
  const CoterieWebGraphProperties *properties;
  CoterieBits                      bits;
  CoterieSuccessors               *recent; /* the list of node x is at x % (window + 1) */
  CoterieBuffer                    parts[2];
  int64_t                          degree; /* of a list that waits for room; else -1 */
} CoterieListDecoder;

typedef enum {
  COTERIE_LIST_DECODED,
  COTERIE_LIST_NEEDS_ROOM,
  COTERIE_LIST_NEEDS_EARLIER,
  COTERIE_LIST_DAMAGED
} CoterieListOutcome;

/* The caller opens and closes bits.file. */
PetscErrorCode CoterieListDecoderOpen(const CoterieWebGraphProperties *properties, CoterieListDecoder *decoder);
PetscErrorCode CoterieListDecoderClose(CoterieListDecoder *decoder);

/* Decodes the list at the bits' position, as int64_t in increasing order. It allocates nothing, so that threads can
   call it: where the list needs room, make that, and call again. After any other failure, the position is lost. */
CoterieListOutcome CoterieListDecode(CoterieListDecoder *decoder, int64_t node, const CoterieBuffer **successors);
PetscErrorCode     CoterieListMakeRoom(CoterieListDecoder *decoder, int64_t node);
