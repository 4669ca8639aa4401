/* All that coterie asks of a GPU's runtime. Work runs in the order given, and only `wait` and a copy to the host wait
   for it. Each function returns NULL, or what went wrong. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
  char          name[128];
  unsigned char identity[16]; /* the same for all processes that use this device */
} CoterieDeviceFacts;

typedef enum { COTERIE_TO_DEVICE, COTERIE_TO_HOST, COTERIE_ON_DEVICE } CoterieCopyDirection;

/* c = a b, or with `adds` c += a b, for row-major blocks. c has `rows` by `columns` values, each a sum of `terms`. */
typedef struct {
  int          rows, columns, terms;
  const float *a, *b;
  float       *c;
  bool         transposesA, transposesB, adds;
} CoterieDenseProduct;

typedef struct {
  const char *(*count)(int *devices);
  const char *(*describe)(int device, CoterieDeviceFacts *facts);

  /* The other functions are for the device that was entered. Leaving restores whichever the thread had before. */
  const char *(*enter)(int device);
  const char *(*leave)(void);

  /* `staging` is pinned memory on the host, in which every copy to or from the host must lie. */
  const char *(*open)(bool multiplies, size_t stagingBytes, void **staging);
  const char *(*close)(void *staging);
  const char *(*wait)(void);

  const char *(*room)(size_t *freeBytes);
  const char *(*allocate)(size_t bytes, void **block);
  const char *(*release)(void *block);
  const char *(*fill)(void *block, int byte, size_t bytes);
  const char *(*copy)(CoterieCopyDirection direction, void *to, const void *from, size_t bytes);

  const char *(*launch)(const char kernel[], int64_t items, const void *arguments, size_t bytes);
  const char *(*multiply)(const CoterieDenseProduct *product);

  /* Replaces each value by the sum of those before it. */
  const char *(*scan)(int64_t count, int64_t values[]);

  /* Sorts pairs by their keys of `bits` bits, and adds up those with the same key, in place. It borrows as much memory
     again. `distinct` is on the host. */
  const char *(*sumByKey)(int64_t count, int bits, uint64_t keys[], int64_t values[], int64_t *distinct);
} CoterieDriver;

/* CUDA's, or NULL in a build without it. */
#ifdef __cplusplus
extern "C"
#endif
    const CoterieDriver *
    CoterieBuiltInDriver(void);
