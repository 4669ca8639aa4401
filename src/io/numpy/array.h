/* NumPy's arrays, alone in a .npy file or together in a .npz archive. Nothing here is collective, and what is wrong
   with a file is noted in `fault`, without the file's name. */
#pragma once

#include "core/text.h"
#include "io/text/stream.h"

enum { COTERIE_NUMPY_DIMENSIONS = 3, COTERIE_MOST_NUMPY_ARRAYS = 256 };

/* Plain data, which can be sent to other ranks. */
typedef struct {
  char     name[64]; /* in its archive, less ".npy" */
  char     kind;     /* NumPy's: b, i, u or f for numbers, S or U for text, O for pickles, and V for records */
  int      itemSize, dimensions;
  bool     swapped, byColumns;
  int64_t  shape[COTERIE_NUMPY_DIMENSIONS], count;
  int64_t  start;  /* of the values, in bytes from the start of the file or of the member */
  int64_t  offset; /* of the member in its archive, or 0; or -1 where it is compressed, and is read only forwards */
  int      member; /* its place in the archive, or -1 */
  bool     hasChecksum;
  uint32_t checksum; /* the CRC-32 of a member that is not compressed */
} CoterieNumpyArray;

bool CoterieIsNumpyFile(CoterieString head);
bool CoterieIsNumpyArchive(CoterieString head);

/* Appends the file's one array, or those of an archive. Nothing is unpickled. */
PetscErrorCode CoterieNumpyList(const char path[], bool isArchive, CoterieBuffer *arrays, CoterieFault *fault);

/* A place in an array. Start from {path, array}. */
typedef struct {
  const char              *path;
  const CoterieNumpyArray *array;
  CoterieStream            stream;
  struct archive          *archive;
  int64_t                  position; /* in bytes, like array->start */
  CoterieFault             fault;
} CoterieNumpyCursor;

/* `count` items from `first` on, in the order in which they are stored. With a stride, they lie that many items apart,
   and `values` has room for those between them too. A value that is no int64_t is refused as an integer. */
PetscErrorCode CoterieNumpyReadBytes(CoterieNumpyCursor *cursor, int64_t first, int64_t count, void *bytes,
                                     CoterieFault *fault);
PetscErrorCode CoterieNumpyReadIntegers(CoterieNumpyCursor *cursor, int64_t first, int64_t count, int64_t stride,
                                        int64_t values[], CoterieFault *fault);
PetscErrorCode CoterieNumpyReadReals(CoterieNumpyCursor *cursor, int64_t first, int64_t count, int64_t stride,
                                     double values[], CoterieFault *fault);

/* Reads the rest of a compressed array that has been begun, so that its checksum is verified. */
PetscErrorCode CoterieNumpyFinish(CoterieNumpyCursor *cursor, CoterieFault *fault);
PetscErrorCode CoterieNumpyClose(CoterieNumpyCursor *cursor);

static inline bool CoterieNumpyHoldsNumbers(const CoterieNumpyArray *array)
{
  return strchr("biuf", array->kind) && array->itemSize <= 8;
}
