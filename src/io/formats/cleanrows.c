#include "io/formats/cleanrows.h"

#include "core/threads.h"

/* What one thread parses at a time. A row takes at least four bytes. */
enum { MOST_ROWS = COTERIE_BLOCK_BYTES / 4 + 64 };

typedef struct {
  int64_t from[MOST_ROWS], to[MOST_ROWS];
  double  weight[MOST_ROWS];
} Parsed;

/* Reads an integer of up to 18 digits that prints back unchanged, and returns what follows it, or NULL. The first
   eight bytes are classified and converted together, without a branch on the number's length. */
static inline const char *ReadInteger(const char *p, int64_t *value)
{
  const char *const start = p;
  uint64_t          word;

  memcpy(&word, p, sizeof(word));
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
  word = __builtin_bswap64(word);
#endif
  word ^= UINT64_C(0x3030303030303030);
  const uint64_t others = ((word + UINT64_C(0x7676767676767676)) | word) & UINT64_C(0x8080808080808080);
  const int      length = others ? __builtin_ctzll(others) / 8 : 8;
  if (PetscUnlikely(!length || (*p == '0' && length > 1))) return NULL;
  word <<= 64 - 8 * length;
  word = (word * (10 * 256 + 1) >> 8) & UINT64_C(0x00FF00FF00FF00FF);
  word = (word * (100 * 65536 + 1) >> 16) & UINT64_C(0x0000FFFF0000FFFF);
  word = word * (UINT64_C(10000) << 32 | 1) >> 32;
  for (p += length; !others && CoterieIsDigit(*p); p++) word = 10 * word + (uint64_t)(*p - '0');
  *value = (int64_t)word;
  return p - start <= 18 ? p : NULL;
}

static inline const char *SkipNumber(const char *p)
{
  while (CoterieIsDigit(*p) || *p == '.' || *p == 'e' || *p == '-' || *p == '+') p++;
  return p;
}

/* Reads the fields after the two integers, and returns the line's end, or NULL. A weight of 0 means that there is none.
 */
static const char *ReadRest(const CoterieCleanLayout *layout, bool isSigned, const char *p, double *weight)
{
  int fields = 2;

  for (; (*p == layout->separator || (*p == '\t' && layout->separator == ' ')) && fields < layout->mostFields;
       fields++) {
    const CoterieString field = {p + 1, (size_t)(SkipNumber(p + 1) - p - 1)};

    if (!field.length) return NULL;
    if (fields == layout->weight &&
        (!CoterieParseReal(field, layout->numbers, weight) || *weight == 0 || CoterieWeightFlaw(*weight, isSigned)))
      return NULL;
    p += field.length + 1;
  }
  p += *p == '\r';
  return *p == '\n' && fields >= layout->fewestFields && (*weight != 0 || !layout->needsWeight) ? p : NULL;
}

/* Returns the start of the first line that it did not take. */
static const char *ParseRows(const CoterieCleanLayout layout, bool isSigned, const char *cursor, const char *end,
                             Parsed *parsed, CoterieEdgeBlock *block)
{
  const char separator = layout.separator, other = separator == ' ' ? '\t' : separator;
  const bool mayEndEarly = layout.fewestFields == 2 && !layout.needsWeight;
  int64_t    rows = 0, from, to;
  bool       weighted = false;

  for (const char *p; cursor < end && rows < MOST_ROWS; cursor = p + 1, rows++) {
    double weight = 0;

    if (!(p = ReadInteger(cursor, &from)) || !((*p == separator) | (*p == other)) || !(p = ReadInteger(p + 1, &to)))
      break;
    if (PetscMin(from, to) < layout.lowest || from > layout.highest[0] || to > layout.highest[1]) break;
    p += *p == '\r' && p[1] == '\n';
    if (PetscUnlikely(*p != '\n' || !mayEndEarly) && !(p = ReadRest(&layout, isSigned, p, &weight))) break;
    parsed->from[rows] = from + layout.shift;
    parsed->to[rows] = to + layout.shift;
    if (layout.weight < 0) continue;
    parsed->weight[rows] = weight != 0 ? weight : 1;
    weighted |= weight != 0;
  }
  *block = (CoterieEdgeBlock){rows, parsed->from, parsed->to, weighted ? parsed->weight : NULL};
  return cursor;
}

/* Only clean rows show that the next line starts a row, and is not inside quotes. So the parts after one that stops
   early are dropped. */
static PetscErrorCode TakeParts(const CoterieCleanLayout *layout, CoterieLines *lines, int parts, Parsed parsed[],
                                CoterieBuilder *builder)
{
  CoterieEdgeBlock block[COTERIE_MOST_THREADS];
  const char      *stop[COTERIE_MOST_THREADS];
  int              taken = 1;

  PetscFunctionBegin;
  if (parts == 1) stop[0] = ParseRows(*layout, builder->kind.isSigned, lines->cursor, lines->end, parsed, block);
  else {
    COTERIE_PARALLEL_FOR(lines->end - lines->cursor)
    for (int p = 0; p < parts; p++)
      stop[p] = ParseRows(*layout, builder->kind.isSigned, CoterieLinesPartStart(lines, p, parts),
                          CoterieLinesPartStart(lines, p + 1, parts), &parsed[p], &block[p]);
  }
  while (taken < parts && stop[taken - 1] == CoterieLinesPartStart(lines, taken, parts)) taken++;
  PetscCall(CoterieBuilderAddBlocks(builder, taken, block));
  for (int p = 0; p < taken; p++) lines->line += block[p].count;
  lines->cursor = (char *)stop[taken - 1];
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The threads try each block once, so other rows cost them at most that. */
PetscErrorCode CoterieTakeCleanRows(const CoterieCleanLayout *layout, CoterieLines *lines, CoterieBuffer *scratch,
                                    CoterieBuilder *builder)
{
  PetscFunctionBegin;
  if (!CoterieIsDigit(*lines->cursor)) PetscFunctionReturn(PETSC_SUCCESS);
  const int parts = lines->shared ? 1 : CoterieThreadsFor(lines->end - lines->cursor);
  PetscCall(CoterieBufferReserve(scratch, parts * sizeof(Parsed)));
  PetscCall(TakeParts(layout, lines, parts, scratch->data, builder));
  if (parts > 1) lines->parts = lines->cursor == lines->end ? parts : 1;
  lines->shared = true;
  PetscFunctionReturn(PETSC_SUCCESS);
}
