/* Reading what users bring. All functions are collective, and refuse bad input on every rank together. */
#pragma once

#include "core/options.h"
#include "core/parse.h"
#include "io/formats/reading.h"
#include "io/tables/tables.h"

#include <coterie/io.h>

typedef struct {
  int                   count;
  const char *const    *paths;       /* files or folders; "-" is standard input */
  const CoterieOptions *options;     /* CoterieReadOptions, or NULL */
  const char           *attribute;   /* a node attribute to keep in graph->attribute, or NULL */
  bool                  trusting;    /* the caller compares the graph with a stored checksum, which settles any doubt */
  const char           *partialPath; /* where a reading that is stopped is saved and taken up, or NULL */
} CoterieGraphSource;

PetscErrorCode CoterieReadGraph(MPI_Comm comm, const CoterieGraphSource *source, CoterieGraph *graph);

/* The same without CoterieGraphFilter(). */
PetscErrorCode CoterieReadUnfiltered(MPI_Comm comm, const CoterieGraphSource *source, CoterieGraph *graph);

/* The last step of reading: applies the options that are about the nodes. It may replace the graph. */
PetscErrorCode CoterieReadingCompleteNodes(const CoterieReading *reading, CoterieGraph *graph);

/* Not collective. Applies the options `match` and `first-id`. */
void CoterieGraphSetMatching(CoterieGraph graph, const CoterieOptions *options);
