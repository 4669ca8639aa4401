/* GML and GraphML. The first byte chooses one, and whether an attribute is kept. */
#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t data[], size_t size)
{
  if (!size) return 0;
  const char *const options[] = {"format", data[0] & 1 ? "graphml" : "gml", NULL};
  FuzzReadGraph(FuzzSave(data + 1, size - 1), options, data[0] & 2 ? "value" : NULL);
  return 0;
}
