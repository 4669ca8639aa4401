/* The arguments of the kernels that serve the halo. Items are whole 32-bit words. */
#pragma once

#include "core/base.h"

enum { COTERIE_LIST_SUMS = 4 };

/* What precedes a list's records (device/list.h). Kernels may add to its sums, which then come with the records. */
typedef struct {
  int64_t count, sum[COTERIE_LIST_SUMS];
} CoterieListHead;

/* For each word of `packed`: copies it from the item of the row that is listed. */
typedef struct {
  int                 words;
  const CoterieLocal *row;
  const uint32_t     *values;
  uint32_t           *packed;
} CoteriePackRows;

/* A record is a row's local number, and then its item. */
typedef struct {
  int       words;
  uint32_t *values, *records;
  uint8_t  *changed;
  int64_t  *count;
} CoterieRecordArrays;

typedef CoterieRecordArrays CoterieRecordChanged; /* for each own row: appends it if it is flagged, and unflags it */
typedef CoterieRecordArrays CoterieApplyRecords;  /* for each record */
