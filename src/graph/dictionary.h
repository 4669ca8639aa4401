/* A distributed set of text ids. Each is stored once, on the rank that its hash picks. */
#pragma once

#include "core/integers.h"
#include "graph/ids.h"

typedef struct {
  MPI_Comm    comm;
  CoterieText words;
  uint64_t   *slots; /* part of a word's hash above its index plus one; 0 when free */
  int64_t     capacity;
} CoterieDictionary;

/* Collective. Gives each of this rank's words a number that is the same wherever and whenever the word is entered. */
PetscErrorCode CoterieDictionaryEnter(CoterieDictionary *dictionary, const CoterieText *words, int64_t number[]);

/* Collective. Sorts the words into `ids`, replaces the numbers in both lists by their words' positions,
   and empties the dictionary. */
PetscErrorCode CoterieDictionarySort(CoterieDictionary *dictionary, CoterieIntegers *lists[2], CoterieIds *ids,
                                     PetscLayout *layout);
