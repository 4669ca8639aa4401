/* The objectives that the engine can optimise. The folder objective/ defines them. */
#pragma once

typedef enum { COTERIE_MODULARITY, COTERIE_CPM, COTERIE_MAP_EQUATION } CoterieObjectiveKind;
#define COTERIE_OBJECTIVE_NAMES "modularity|cpm|map"

static inline const char *CoterieObjectiveName(CoterieObjectiveKind kind)
{
  return kind == COTERIE_MODULARITY ? "modularity" : kind == COTERIE_CPM ? "cpm" : "map";
}
