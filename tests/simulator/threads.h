/* Teams in the simulator. The compiler includes this ahead of each file. See device/kernel.h. */
#pragma once

#include "device/kernel.h"

#define COTERIE_KERNEL_ENTRY(Name, lanes, bytes)                                                                       \
  static void Name##Entry(const void *arguments, int64_t item, CoterieTeam team)                                       \
  {                                                                                                                    \
    Name##Body(arguments, item, team);                                                                                 \
  }

void    CoterieTeamSync(CoterieTeam team);
int64_t TeamReduceIntegers(CoterieTeam team, int64_t value, bool sums);
float   TeamReduceFloats(CoterieTeam team, float value, bool sums);

#define TEAM_REDUCE(value)          _Generic(value, int64_t : TeamReduceIntegers, float : TeamReduceFloats)
#define CoterieTeamSum(team, value) TEAM_REDUCE(value)(team, value, true)
#define CoterieTeamMax(team, value) TEAM_REDUCE(value)(team, value, false)

/* Runs a kernel for all its items. */
void RunKernel(const CoterieKernel *kernel, int64_t items, const void *arguments);
