/* A row of features for each of a rank's nodes. */
#pragma once

#include "core/base.h"

/* Zeroed, there are none. */
typedef struct {
  int32_t  width;  /* the same on every rank, like `sparse` */
  bool     sparse; /* CSR with increasing columns; else `value` is n x width, by rows */
  int64_t *offset;
  int32_t *column;
  float   *value;
  int64_t  nodesWithoutRow, rowsWithoutNode; /* over all ranks, for the summary */
  bool     numbered;                         /* the rows had no ids */
} CoterieFeatures;

static inline PetscErrorCode CoterieFeaturesClear(CoterieFeatures *features)
{
  PetscFunctionBegin;
  PetscCall(PetscFree(features->offset));
  PetscCall(PetscFree(features->column));
  PetscCall(PetscFree(features->value));
  *features = (CoterieFeatures){0};
  PetscFunctionReturn(PETSC_SUCCESS);
}

static inline double CoterieFeatureValues(const CoterieFeatures *features, CoterieLocal n)
{
  return features->sparse ? (double)features->offset[n] : (double)features->width * n;
}
