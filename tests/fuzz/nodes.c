/* Labels, names and features. The first byte chooses the reader, and a graph with integer or text ids. */
#include "harness.h"

#include <coterie/io.h>

static CoterieGraph Load(const char edges[])
{
  const char  *path = FuzzSave((const uint8_t *)edges, strlen(edges));
  CoterieGraph graph;

  if (CoterieGraphLoad(PETSC_COMM_WORLD, path, &graph)) abort();
  return graph;
}

static void ReadLabels(CoterieGraph graph, const char path[], const char format[])
{
  CoterieCover cover;
  int64_t      unmatched;

  if (!FuzzSucceeded(CoterieReadLabels(graph, path, format, &cover, &unmatched))) return;
  for (int64_t i = 0; i < cover.offset[graph->n]; i++) {
    if (cover.community[i] < 0 || cover.community[i] >= cover.count) abort();
  }
  if (CoterieCoverClear(&cover)) abort();
}

static void ReadFeatures(CoterieGraph graph, const char path[])
{
  CoterieFeatures features;

  if (!FuzzSucceeded(CoterieReadFeatures(graph, path, &features))) return;
  for (int64_t i = 0; i < (features.sparse ? features.offset[graph->n] : graph->n * features.width); i++) {
    if (!isfinite(features.value[i]) || (features.sparse && features.column[i] >= features.width)) abort();
  }
  if (CoterieFeaturesClear(&features)) abort();
}

int LLVMFuzzerTestOneInput(const uint8_t data[], size_t size)
{
  static const char *const formats[] = {"auto", "pairs", "lines", "clu", "content"};
  static CoterieGraph      graphs[2];

  if (!size) return 0;
  if (!graphs[0]) {
    graphs[0] = Load("1 2\n2 3\n3 4\n");
    graphs[1] = Load("a b\nb c\nc #d\n");
  }
  const CoterieGraph graph = graphs[data[0] % 2];
  const char        *path = FuzzSave(data + 1, size - 1);
  const int          reader = data[0] / 2 % 8;
  if (reader < 5) ReadLabels(graph, path, formats[reader]);
  else if (reader == 5) (void)FuzzSucceeded(CoterieReadNames(graph, path));
  else ReadFeatures(graph, path);
  return 0;
}
