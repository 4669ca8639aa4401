/* The size of a graph in files, found without reading them through. */
#pragma once

#include "plan/plan.h"

typedef enum {
  COTERIE_SURVEY_UNKNOWN, /* a pipe, or a format that does not list one edge a line */
  COTERIE_SURVEY_SAMPLED, /* the edges are estimated from a few megabytes, and the nodes guessed */
  COTERIE_SURVEY_EXACT    /* from the header of a native file or of a WebGraph */
} CoterieSurveyKind;

typedef struct {
  CoterieSurveyKind kind;
  double            fileBytes; /* infinite for a pipe */
  CoterieGraphSizes problem;
  bool              isNative;
} CoterieSurvey;

/* Collective. Text files are sampled only if together they have at least `fewestBytes`. */
PetscErrorCode CoterieSurveyFiles(MPI_Comm comm, int pathCount, const char *const paths[], double fewestBytes,
                                  CoterieSurvey *survey);

/* Collective. Samples the rows of a native graph. */
PetscErrorCode CoterieSurveyGaps(MPI_Comm comm, const char path[], CoterieGaps *gaps);
