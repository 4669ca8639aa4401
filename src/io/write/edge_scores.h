/* A table of pairs of nodes with a score for each, such as predicted edges. */
#pragma once

#include "io/text/print.h"
#include "io/text/text_file.h"

/* This rank's pairs. */
typedef struct {
  int64_t         count;
  const PetscInt *ends; /* two positions for each */
  const float    *score;
} CoterieEdgeScores;

/* Collective. The columns source, target and score under a header, separated by tabs or commas as the quoting has it.
   `ids` are spread by the layout. */
PetscErrorCode CoterieEdgeScoresWrite(const CoterieEdgeScores *edges, const CoterieIds *ids, PetscLayout layout,
                                      CoterieQuoting quoting, CoterieTextFile *file);
