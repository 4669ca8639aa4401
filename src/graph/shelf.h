/* A method that reads neither the degrees nor the ids can have their memory while it runs, where they are quick to make
   again: the degrees of a graph without weights, and ids that are consecutive. Nothing here is collective. */
#pragma once

#include "graph/graph.h"

typedef struct {
  bool    degrees, ids;
  int64_t firstId;
} CoterieShelf;

/* Until the graph is restored, graph->degree and graph->ids.number must not be read. They keep their addresses, which
   the library's caller may hold. */
CoterieShelf CoterieGraphShelve(CoterieGraph graph);
void         CoterieGraphRestore(CoterieGraph graph, CoterieShelf shelf);
