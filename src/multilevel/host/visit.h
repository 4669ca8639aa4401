/* The CPU's inner loop of local moving, which adds up each row's links for move/decision.h. */
#pragma once

#include "multilevel/host/links.h"
#include "multilevel/move/arrays.h"

/* Visits a block's active nodes in order, and lists their moves. Any thread may call it. */
void CoterieVisitBlock(const CoterieMoverArrays *arrays, CoterieLinksPool *pool, CoterieVisit *visit);

/* For a decider with exact totals. What the node's best move gains; it should move only if that is positive. */
double CoterieChooseExactly(const CoterieLevelRows *rows, const CoterieDecider *decider, const CoterieLinks *links,
                            CoterieLocal node, CoterieMove *move);
