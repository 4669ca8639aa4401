/* The two forms of NOCD. Each trains on an open task, and fills in the partition of the task's given graph. */
#pragma once

#include "methods/neural/train.h"

/* Collective. The published network, in which all of task->k communities are candidates of each node. */
PetscErrorCode CoterieNocdAll(CoterieDetector detector, CoterieTask *task, CoteriePartition partition);
PetscErrorCode CoterieNocdReadK(CoterieDetector detector, int32_t *k); /* of --model, which it checks */
CoterieCost    CoterieNocdAllCost(const CoterieOptions *options, const CoterieWorkload *work, int k);

/* Collective. A few candidates for each node, around the task->k communities of task->labels. */
PetscErrorCode CoterieNocdFew(CoterieDetector detector, CoterieTask *task, CoteriePartition partition);
CoterieCost    CoterieNocdFewCost(const CoterieOptions *options, const CoterieWorkload *work);
