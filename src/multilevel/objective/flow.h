#pragma once

#include "graph/graph.h"
#include "multilevel/level/level.h"

/* Collective. Sets the weights and the map equation's sizes of a directed graph's finest level, from a random walk
   along its arcs. `totalFlow` is what all the nodes' flows add up to. */
PetscErrorCode CoterieSetFlow(CoterieGraph graph, CoterieLevel *level, double *totalFlow);
