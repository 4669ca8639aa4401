/* Sorting records made of 64-bit words by their first `keyWords` words, compared as unsigned, first word first. */
#pragma once

#include "core/buffer.h"

/* Flips the sign bit, which turns the order of int64_t into that of uint64_t, and back. */
#define COTERIE_SIGN_BIT (UINT64_C(1) << 63)

/* Not collective. Stable, and on all threads; takes a second array of the same size. */
PetscErrorCode CoterieSortLocal(void *records, int64_t count, size_t recordSize, int keyWords);

/* The same inside a loop on threads, where the caller brings the second array. */
void CoterieSortOnThread(void *records, void *spare, int64_t count, size_t recordSize, int keyWords);

/* Collective. Afterwards the buffers of ranks 0, 1, ... hold the records in order, in nearly equal shares, except that
   equal keys always lie on one rank. */
PetscErrorCode CoterieSort(MPI_Comm comm, CoterieBuffer *records, size_t recordSize, int keyWords);

/* Collective. From each rank's sorted records, keys that cut the whole into even shares: rank r's share starts at key
   r - 1 of the result, which the caller frees. */
PetscErrorCode CoterieSortFindSplitters(MPI_Comm comm, const void *records, int64_t count, size_t recordSize,
                                        int keyWords, uint64_t *splitters[]);
