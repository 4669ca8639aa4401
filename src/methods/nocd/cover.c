#include "methods/nocd/cover.h"

#include "core/random.h"

typedef struct {
  uint64_t size, hash[2]; /* sums over the members */
} Members;

/* Each column's community, or -1. Of columns with the same members, each gets the number of the first. */
static PetscErrorCode NumberColumns(CoterieGraph graph, int k, const float strength[], double threshold,
                                    PetscInt number[], PetscInt *count)
{
  Members *members;

  PetscFunctionBegin;
  PetscCall(PetscCalloc1(k, &members));
  for (int64_t i = 0; i < graph->n; i++) {
    const uint64_t position = graph->layout->rstart + i;
    const uint64_t hash[] = {CoterieRandom(0, position, 0), CoterieRandom(0, position, 1)};

    for (int c = 0; c < k; c++) {
      if (strength[i * k + c] > threshold)
        members[c] = (Members){members[c].size + 1, {members[c].hash[0] + hash[0], members[c].hash[1] + hash[1]}};
    }
  }
  PetscCall(CoterieAllreduce(graph->comm, members, 3 * k, MPI_UINT64_T, MPI_SUM));
  *count = 0;
  for (int c = 0; c < k; c++) {
    int first = 0;

    while (memcmp(&members[first], &members[c], sizeof(Members)) != 0) first++;
    if (members[c].size == 0) number[c] = -1;
    else number[c] = first < c ? number[first] : (*count)++;
  }
  PetscCall(PetscFree(members));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Merged columns add up as the model has them do: the squares of the strengths. */
static void MergeRow(int k, const float strength[], double threshold, const PetscInt number[], PetscInt count,
                     float merged[])
{
  memset(merged, 0, count * sizeof(float));
  for (int c = 0; c < k; c++) {
    if (strength[c] > threshold) merged[number[c]] = hypotf(merged[number[c]], strength[c]);
  }
}

PetscErrorCode CoterieCoverFromStrengths(CoterieGraph graph, int k, const float strength[], double threshold,
                                         CoteriePartition partition)
{
  CoterieCover *const cover = &partition->cover;
  PetscInt           *number;
  float              *merged;
  int64_t             most = 0, filled = 0;

  PetscFunctionBegin;
  PetscCall(PetscMalloc2(k, &number, k, &merged));
  PetscCall(NumberColumns(graph, k, strength, threshold, number, &cover->count));
  for (int64_t v = 0; v < (int64_t)graph->n * k; v++) most += strength[v] > threshold;
  PetscCall(PetscCalloc1(graph->n + 1, &cover->offset));
  PetscCall(PetscMalloc1(most + 1, &cover->community));
  PetscCall(PetscMalloc1(most + 1, &cover->strength));
  for (int64_t i = 0; i < graph->n; i++) {
    PetscInt strongest = -1;

    MergeRow(k, strength + i * k, threshold, number, cover->count, merged);
    for (PetscInt c = 0; c < cover->count; c++) {
      if (merged[c] == 0) continue;
      if (strongest < 0 || merged[c] > merged[strongest]) strongest = c;
      cover->community[filled] = c;
      cover->strength[filled++] = merged[c];
    }
    cover->offset[i + 1] = filled;
    partition->community[i] = strongest;
  }
  PetscCall(PetscFree2(number, merged));
  PetscFunctionReturn(PETSC_SUCCESS);
}
