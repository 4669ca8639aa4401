/* Matrix Market, METIS, Pajek and PETSc's binary format. The first byte chooses one, and whether weights count. */
#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t data[], size_t size)
{
  static const char *const formats[] = {"mtx", "metis", "pajek", "petsc"};

  if (!size) return 0;
  const char *const options[] = {"format", formats[data[0] % 4], data[0] & 4 ? "unweighted" : NULL, NULL, NULL};
  FuzzReadGraph(FuzzSave(data + 1, size - 1), options, NULL);
  return 0;
}
