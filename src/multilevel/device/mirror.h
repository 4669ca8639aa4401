/* The levels' entries on the device. The host has every level too, so the device keeps only two: the finest, which each
   cycle needs, and the last other one that was asked for. Nothing here is collective. */
#pragma once

#include "device/rows.h"
#include "multilevel/level/level.h"

typedef struct {
  CoterieDeviceRows rows;
  CoterieLevelRows  arrays;
} CoterieMirror;

typedef struct CoterieMirrors {
  CoterieDevice      device;
  const CoterieRows *finest;
  CoterieMirror      mirror[2];
} CoterieMirrors;

/* Valid until another level is asked for. */
PetscErrorCode CoterieLevelMirror(const CoterieLevel *level, CoterieMirror **mirror);
PetscErrorCode CoterieLevelForgetMirror(const CoterieLevel *level);
