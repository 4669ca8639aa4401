#include "io/store/format.h"

#include "io/hdf5/transfer.h"

#include <stdarg.h>

CoterieObjectPath CoterieObjectPathFormat(const char format[], ...)
{
  CoterieObjectPath path = {0};
  va_list           arguments;

  va_start(arguments, format);
  vsnprintf(path.text, sizeof(path.text), format, arguments);
  va_end(arguments);
  const size_t slashes = strspn(path.text, "/");
  size_t       length = strlen(path.text) - slashes;
  memmove(path.text, path.text + slashes, length + 1);
  while (length && path.text[length - 1] == '/') path.text[--length] = '\0';
  return path;
}

void CoterieStoredConvert(CoterieType from, CoterieType to, int64_t count, const void *values, void *converted)
{
  if (from == COTERIE_INT32 && to == COTERIE_INT64) {
    for (int64_t i = 0; i < count; i++) ((int64_t *)converted)[i] = ((const int32_t *)values)[i];
  } else if (from == COTERIE_INT64 && to == COTERIE_INT32) {
    for (int64_t i = 0; i < count; i++)
      ((int32_t *)converted)[i] = (int32_t)PetscClipInterval(((const int64_t *)values)[i], INT32_MIN, INT32_MAX);
  } else {
    memcpy(converted, values, count * CoterieTypeSize(from));
    if (from != to) H5Tconvert(CoterieH5Type(from), CoterieH5Type(to), count, converted, NULL, H5P_DEFAULT);
  }
}
