#include "methods/split/split.h"

/* Bytes that the driver itself takes. */
enum {
  NODE_BYTES = 24,       /* throughout */
  ROUTE_BYTES = 8,       /* for a node, while waves are out */
  WAVE_NODE_BYTES = 22,  /* beside its row */
  HALO_GHOST_BYTES = 20, /* in PetscSF; finding components takes about as much */
};

/* The peak comes with the first split, made in place; or with a copy of its larger side; or, deep in the tree, with
   a copy of all the groups, which by then are too small for their vectors or ghosts to count. */
CoterieCost CoterieSplitCost(const CoterieOptions *options, const CoterieWorkload *workload, double nodeBytes,
                             double ghostBytes, double products)
{
  const int64_t k = CoterieOptionInteger(options, "k");
  const double  levels = k ? ceil(log2((double)k)) : log2(workload->allNodes) / 2;
  const double  solver = nodeBytes * workload->nodes + (HALO_GHOST_BYTES + 2 * ghostBytes) * workload->ghosts;
  const double  routes = ROUTE_BYTES * workload->nodes + sizeof(PetscInt) * workload->ghosts;
  const double  copy = WAVE_NODE_BYTES * workload->nodes +
                      (double)(sizeof(PetscInt) + (workload->weighted ? sizeof(double) : 0)) * workload->entries;
  double bytes = solver;

  if (levels > 1) bytes = fmax(bytes, routes + (copy + solver) * 3 / 4);
  if (levels > 2) bytes = fmax(bytes, routes + copy);
  return (CoterieCost){NODE_BYTES * workload->nodes + bytes,
                       1e-9 * levels * products * (workload->entries + 8 * workload->nodes)};
}
