/* Sorts each row as it was filled. A weighted row goes by column, sign, direction and weight: the bits of doubles of
   one sign are in the order of their magnitudes. */
#include "core/sort.h"
#include "core/threads.h"
#include "core/vectorized.h"
#include "graph/assemble.h"

/* A thread sorts a row by itself, unless it is a hub's. */
enum { SHORT_ROW = 64, HUB_ROW = 1 << 14 };

/* Counting the smaller columns takes no branches and vectorises. Repeats land on each other, and then fill the gap that
   follows them. */
COTERIE_INLINED void SortShortRow(PetscInt column[], int count)
{
  PetscInt  padded[SHORT_ROW], last = 0;
  const int width = (count + 7) & ~7;

  for (int j = 0; j < width; j++) padded[j] = j < count ? column[j] : PETSC_MAX_INT;
  for (int j = 0; j < count; j++) column[j] = 0;
  for (int i = 0; i < count; i++) {
    PetscInt smaller = 0;

    for (int j = 0; j < width; j++) smaller += padded[j] < padded[i];
    column[smaller] = padded[i];
  }
  for (int j = 0; j < count; j++) column[j] = last = PetscMax(last, column[j]);
}

static int WordsPerEntry(const CoterieGlobalRows *rows)
{
  return rows->weight ? 2 : 1;
}

static void Pack(const CoterieGlobalRows *rows, int64_t start, int64_t end, uint64_t words[])
{
  for (int64_t e = start; e < end; e++) {
    *words++ = 2 * (uint64_t)CoterieListedColumn(rows->column[e]) + (rows->column[e] < 0);
    if (rows->weight) memcpy(words++, &rows->weight[e], sizeof(double));
  }
}

static void Unpack(const CoterieGlobalRows *rows, int64_t start, int64_t end, const uint64_t words[])
{
  for (int64_t e = start; e < end; e++) {
    const uint64_t column = *words++;

    rows->column[e] = (PetscInt)(column / 2) ^ -(PetscInt)(column % 2);
    if (rows->weight) memcpy(&rows->weight[e], words++, sizeof(double));
  }
}

/* Whether the columns are not negative and increase, so that nothing else could decide the order. */
COTERIE_INLINED bool IsInOrder(const PetscInt column[], int64_t count)
{
  int descents = column[0] < 0;

  for (int64_t j = 1; j < count; j++) descents |= column[j - 1] >= column[j];
  return !descents;
}

/* `scratch` has room for twice the longest row that is not a hub's. */
COTERIE_VECTORIZED static void SortRun(const CoterieGlobalRows *rows, int64_t first, int64_t last, uint64_t scratch[])
{
  const int words = WordsPerEntry(rows);

  for (int64_t i = first; i < last; i++) {
    const int64_t start = rows->offset[i], end = rows->offset[i + 1], count = end - start;

    if (count < 2 || count > HUB_ROW || IsInOrder(rows->column + start, count)) continue;
    if (count <= SHORT_ROW && !rows->weight) SortShortRow(rows->column + start, (int)count);
    else {
      Pack(rows, start, end, scratch);
      CoterieSortOnThread(scratch, scratch + count * words, count, words * sizeof(uint64_t), words);
      Unpack(rows, start, end, scratch);
    }
  }
}

static PetscErrorCode SortHub(const CoterieGlobalRows *rows, int64_t start, int64_t end)
{
  const int words = WordsPerEntry(rows);
  uint64_t *packed;

  PetscFunctionBegin;
  if (IsInOrder(rows->column + start, end - start)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscMalloc1((end - start) * words, &packed));
  Pack(rows, start, end, packed);
  PetscCall(CoterieSortLocal(packed, end - start, words * sizeof(uint64_t), words));
  Unpack(rows, start, end, packed);
  PetscCall(PetscFree(packed));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieBuilderSortRows(const CoterieGlobalRows *rows)
{
  const int64_t *offset = rows->offset, n = rows->n;
  const int64_t  room = 2 * PetscMin(offset[n], HUB_ROW) * WordsPerEntry(rows);
  uint64_t      *scratch;

  PetscFunctionBegin;
  if (!offset[n]) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscMalloc1(CoterieThreads() * room, &scratch));
  COTERIE_PARALLEL_FOR_UNEVEN(1, offset[n])
  for (int64_t first = 0; first < n; first += COTERIE_ROW_GRAIN)
    SortRun(rows, first, PetscMin(first + COTERIE_ROW_GRAIN, n), scratch + CoterieThread() * room);
  PetscCall(PetscFree(scratch));
  for (int64_t first = 0; first < n; first += COTERIE_ROW_GRAIN) {
    const int64_t last = PetscMin(first + COTERIE_ROW_GRAIN, n);

    for (int64_t i = first; i < last && offset[last] - offset[i] > HUB_ROW; i++) {
      if (offset[i + 1] - offset[i] > HUB_ROW) PetscCall(SortHub(rows, offset[i], offset[i + 1]));
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
