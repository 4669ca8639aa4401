/* What a comparison with random graphs shows. */
#pragma once

#include "core/base.h"

typedef enum { COTERIE_LIKE_CHANCE, COTERIE_CHANCE_UNCLEAR, COTERIE_BEATS_CHANCE } CoterieChanceVerdict;

/* The value of an objective on a graph, and its mean and standard deviation on `count` random ones. */
typedef struct {
  double quality, mean, deviation, count;
} CoterieChance;

/* Not collective. Where the count is NaN, the verdict is one that holds for any count. */
CoterieChanceVerdict CoterieJudgeChance(const char objective[], CoterieChance chance);

/* Not collective. The verdict as a word for programs, and in sentences. */
const char *CoterieChanceWord(CoterieChanceVerdict verdict);
const char *CoterieChanceSentences(CoterieChanceVerdict verdict);
