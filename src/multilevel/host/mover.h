#pragma once

#include "multilevel/backend.h"

extern const CoterieMovingSteps CoterieHostMoving;
