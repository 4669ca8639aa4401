/* Arithmetic that several networks' kernels share. */
#pragma once

#include "device/kernel.h"
#include "nn/device/arguments.h"

typedef struct __attribute__((aligned(16), may_alias)) {
  float value[COTERIE_QUAD];
} CoterieQuad;

/* The quad that starts at a value, and a block's quad by its number. */
#define COTERIE_LOAD(values)       (*(const CoterieQuad *)(values))
#define COTERIE_STORE(block, quad) (((CoterieQuad *)(block))[quad])

typedef struct {
  int64_t row;
  int     column;
} CoteriePlace;

/* A GPU divides 32-bit numbers far faster than 64-bit ones. */
COTERIE_DEVICE CoteriePlace CoteriePlaceOfQuad(int64_t quad, int width)
{
  const uint32_t     quads = (uint32_t)width / COTERIE_QUAD;
  const int64_t      row = quad <= UINT32_MAX ? (uint32_t)quad / quads : quad / quads;
  const CoteriePlace place = {row, (int)(quad - row * quads) * COTERIE_QUAD};

  return place;
}

/* Each lane reads every team.size-th value from its own number on, so it may write those without waiting. */
COTERIE_DEVICE float CoterieTeamDot(CoterieTeam team, int width, const float a[], const float b[])
{
  float sum = 0;

  for (int j = team.lane; j < width; j += team.size) sum += a[j] * b[j];
  return CoterieTeamSum(team, sum);
}

/* Stops at e^-50, as CoterieLanesExp() does. */
COTERIE_DEVICE float CoterieBoundedExp(float x)
{
  return expf(x < -50 ? -50 : x);
}
