#include "graph/dictionary.h"

#include "core/layout.h"
#include "core/sort.h"
#include "core/threads.h"

#include <xxhash.h>

enum { INDEX_BITS = 32, LOOKUP_GROUP = 32, SAMPLES_PER_RANK = 64 };

static uint64_t Hash(CoterieString word)
{
  return XXH3_64bits(word.bytes, word.length);
}

/* The low half of a hash picks the rank, and the high half the slot. */
static PetscMPIInt Holder(CoterieString word, PetscMPIInt size)
{
  return size == 1 ? 0 : (PetscMPIInt)((uint64_t)(uint32_t)Hash(word) * size >> 32);
}

static uint64_t *Home(const CoterieDictionary *dictionary, uint64_t hash)
{
  return &dictionary->slots[(hash >> INDEX_BITS) & (dictionary->capacity - 1)];
}

static uint64_t *NextSlot(const CoterieDictionary *dictionary, uint64_t *slot)
{
  return slot + 1 < dictionary->slots + dictionary->capacity ? slot + 1 : dictionary->slots;
}

static PetscErrorCode MakeRoom(CoterieDictionary *dictionary)
{
  const int64_t oldCapacity = dictionary->capacity;
  uint64_t     *old = dictionary->slots;

  PetscFunctionBegin;
  if (3 * (CoterieTextCount(&dictionary->words) + LOOKUP_GROUP) < 2 * oldCapacity) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCheck(oldCapacity < INT64_C(1) << INDEX_BITS, PETSC_COMM_SELF, PETSC_ERR_SUP,
             "one rank would hold over 2^31 ids: use more ranks");
  dictionary->capacity = PetscMax(1024, 2 * oldCapacity);
  PetscCall(PetscCalloc1(dictionary->capacity, &dictionary->slots));
  for (int64_t s = 0; s < oldCapacity; s++) {
    uint64_t *slot = Home(dictionary, old[s]);

    while (old[s] && *slot) slot = NextSlot(dictionary, slot);
    if (old[s]) *slot = old[s];
  }
  PetscCall(PetscFree(old));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Lookup(CoterieDictionary *dictionary, CoterieString word, uint64_t hash, int64_t *index)
{
  uint64_t *slot = Home(dictionary, hash);

  PetscFunctionBegin;
  for (; *slot; slot = NextSlot(dictionary, slot)) {
    *index = (int64_t)(uint32_t)*slot - 1;
    if ((*slot ^ hash) >> INDEX_BITS == 0 && !CoterieStringCompare(CoterieTextGet(&dictionary->words, *index), word))
      PetscFunctionReturn(PETSC_SUCCESS);
  }
  *index = CoterieTextCount(&dictionary->words);
  *slot = hash >> INDEX_BITS << INDEX_BITS | (uint64_t)(*index + 1);
  PetscCall(CoterieTextAppend(&dictionary->words, word));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A lookup misses the cache three times in a row, so a group of them goes through each stage together. */
static PetscErrorCode AnswerGroup(CoterieDictionary *dictionary, CoterieExchange *exchange, PetscMPIInt asker)
{
  CoterieString word[LOOKUP_GROUP];
  uint64_t      hash[LOOKUP_GROUP];
  uint32_t      guess[LOOKUP_GROUP];
  int           count = 0;

  PetscFunctionBegin;
  PetscCall(MakeRoom(dictionary));
  for (; count < LOOKUP_GROUP && CoterieExchangeUnread(exchange, asker); count++) {
    word[count] = CoterieExchangeTakeString(exchange, asker);
    hash[count] = Hash(word[count]);
    __builtin_prefetch(Home(dictionary, hash[count]));
  }
  for (int i = 0; i < count; i++) {
    guess[i] = (uint32_t)*Home(dictionary, hash[i]);
    if (guess[i]) __builtin_prefetch((const int64_t *)dictionary->words.ends.data + guess[i] - 1);
  }
  for (int i = 0; i < count; i++) {
    if (guess[i]) __builtin_prefetch(CoterieTextGet(&dictionary->words, guess[i] - 1).bytes);
  }
  for (int i = 0; i < count; i++) {
    int64_t index;

    PetscCall(Lookup(dictionary, word[i], hash[i], &index));
    const int64_t number = index * exchange->size + exchange->rank;
    PetscCall(CoterieExchangePost(exchange, asker, &number));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieDictionaryEnter(CoterieDictionary *dictionary, const CoterieText *words, int64_t number[])
{
  const int64_t   count = CoterieTextCount(words);
  int64_t         asked = 0, answered = 0;
  CoterieExchange exchange;

  PetscFunctionBegin;
  PetscCall(CoterieExchangeOpen(dictionary->comm, &exchange));
  for (bool more = true; more;) {
    for (; asked < count && !CoterieExchangeIsFull(&exchange); asked++) {
      number[asked] = Holder(CoterieTextGet(words, asked), exchange.size);
      PetscCall(CoterieExchangePostString(&exchange, (PetscMPIInt)number[asked], CoterieTextGet(words, asked)));
    }
    more = asked < count;
    PetscCall(CoterieExchangeDeliver(&exchange, &more));
    for (PetscMPIInt r = 0; r < exchange.size; r++) {
      while (CoterieExchangeUnread(&exchange, r)) PetscCall(AnswerGroup(dictionary, &exchange, r));
    }
    PetscCall(CoterieExchangeDeliver(&exchange, NULL));
    for (; answered < asked; answered++)
      CoterieExchangeTake(&exchange, (PetscMPIInt)number[answered], &number[answered]);
  }
  PetscCall(CoterieExchangeClose(&exchange));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Unsigned numbers without leading zeros are in order when they go by length first. */
static int CompareWords(CoterieIdKind kind, CoterieString a, CoterieString b)
{
  if (kind == COTERIE_IDS_UNSIGNED && a.length != b.length) return a.length < b.length ? -1 : 1;
  return CoterieStringCompare(a, b);
}

typedef struct {
  uint64_t key, index;
} Ranked;

/* Sorts by seven bytes at a time. The key's last byte says how many are left, so a prefix comes first. */
static PetscErrorCode SortFrom(CoterieIdKind kind, const CoterieText *words, size_t depth, int64_t count,
                               Ranked order[])
{
  enum { KEY_BYTES = 7 };

  PetscFunctionBegin;
  for (int64_t i = 0; i < count; i++) {
    const CoterieString word = CoterieTextGet(words, (int64_t)order[i].index);
    uint64_t            key = 0;
    uint8_t             piece[KEY_BYTES] = {0};

    if (word.length > depth) memcpy(piece, word.bytes + depth, PetscMin(word.length - depth, KEY_BYTES));
    for (int b = 0; b < KEY_BYTES; b++) key = key << 8 | piece[b];
    order[i].key = key << 8 | PetscMin(word.length - depth, KEY_BYTES + 1);
    if (kind == COTERIE_IDS_UNSIGNED) (void)CoterieStringToUnsigned(word, &order[i].key);
  }
  PetscCall(CoterieSortLocal(order, count, sizeof(*order), 1));
  for (int64_t start = 0, end = 1; start < count; start = end++) {
    while (end < count && order[end].key == order[start].key) end++;
    if (end - start > 1) PetscCall(SortFrom(kind, words, depth + KEY_BYTES, end - start, order + start));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The words are distinct. */
static PetscErrorCode SortWords(CoterieIdKind kind, const CoterieText *words, Ranked *order[])
{
  const int64_t count = CoterieTextCount(words);

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(count, order));
  for (int64_t i = 0; i < count; i++) (*order)[i].index = (uint64_t)i;
  PetscCall(SortFrom(kind, words, 0, count, *order));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Sends each word, with its place among all the dictionary's words, to the rank whose range of the order it is in. */
static PetscErrorCode SendToRanges(CoterieDictionary *dictionary, PetscLayout places, CoterieIdKind kind,
                                   CoterieText *words, CoterieBuffer *origins)
{
  const PetscInt  stride = PetscMax(1, places->n / SAMPLES_PER_RANK);
  CoterieText     ownSamples = {0}, samples;
  Ranked         *order;
  CoterieExchange exchange;
  PetscInt        next = 0;

  PetscFunctionBegin;
  for (PetscInt i = 0; i < places->n; i += stride)
    PetscCall(CoterieTextAppend(&ownSamples, CoterieTextGet(&dictionary->words, i)));
  PetscCall(CoterieTextAllgather(dictionary->comm, &ownSamples, &samples));
  PetscCall(SortWords(kind, &samples, &order));
  PetscCall(CoterieExchangeOpen(dictionary->comm, &exchange));
  for (bool more = true; more;) {
    for (; next < places->n && !CoterieExchangeIsFull(&exchange); next++) {
      const CoterieString word = CoterieTextGet(&dictionary->words, next);
      const PetscInt      place = places->rstart + next;
      PetscMPIInt         taker = 0;

      for (PetscMPIInt span = exchange.size; span > 1; span -= span / 2) {
        const uint64_t splitter = order[CoterieTextCount(&samples) * (taker + span / 2) / exchange.size].index;

        if (CompareWords(kind, CoterieTextGet(&samples, (int64_t)splitter), word) <= 0) taker += span / 2;
      }
      PetscCall(CoterieExchangePostString(&exchange, taker, word));
      PetscCall(CoterieExchangePost(&exchange, taker, &place));
    }
    more = next < places->n;
    PetscCall(CoterieExchangeDeliver(&exchange, &more));
    for (PetscMPIInt r = 0; r < exchange.size; r++) {
      while (CoterieExchangeUnread(&exchange, r)) {
        PetscCall(CoterieTextAppend(words, CoterieExchangeTakeString(&exchange, r)));
        PetscCall(
            CoterieBufferAppend(origins, CoterieExchangeTakeBytes(&exchange, r, sizeof(PetscInt)), sizeof(PetscInt)));
      }
    }
  }
  PetscCall(CoterieExchangeClose(&exchange));
  PetscCall(PetscFree(order));
  PetscCall(CoterieTextClear(&ownSamples));
  PetscCall(CoterieTextClear(&samples));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Tells the rank that a word came from which position it got. */
static PetscErrorCode ReturnPositions(PetscLayout places, PetscLayout layout, const Ranked order[],
                                      const PetscInt origin[], PetscInt position[])
{
  typedef struct {
    PetscInt place, position;
  } Placed;
  CoterieExchange exchange;
  PetscInt        next = 0;

  PetscFunctionBegin;
  PetscCall(CoterieExchangeOpen(layout->comm, &exchange));
  for (bool more = true; more;) {
    for (; next < layout->n && !CoterieExchangeIsFull(&exchange); next++) {
      const Placed placed = {origin[order[next].index], layout->rstart + next};

      PetscCall(CoterieExchangePost(&exchange, CoterieLayoutOwner(places, placed.place), &placed));
    }
    more = next < layout->n;
    PetscCall(CoterieExchangeDeliver(&exchange, &more));
    const Placed *placed = exchange.inbox.data;
    for (int64_t i = 0; i < CoterieExchangeCount(&exchange, Placed); i++)
      position[placed[i].place - places->rstart] = placed[i].position;
  }
  PetscCall(CoterieExchangeClose(&exchange));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A word's number says its rank and its index there. It becomes the word's place among all, and then its position. */
static PetscErrorCode Translate(PetscLayout places, const PetscInt position[], CoterieIntegers *list)
{
  const int64_t count = places->size > 1 ? CoterieIntegersCount(list) : 0;

  PetscFunctionBegin;
  PetscCall(CoterieIntegersAdmit(list, places->N));
  COTERIE_PARALLEL_FOR(count)
  for (int64_t i = 0; i < count; i++) {
    const int64_t number = CoterieIntegersGet(list, i);

    CoterieIntegersSet(list, i, places->range[number % places->size] + number / places->size);
  }
  PetscCall(CoterieLayoutLookUp(places, position, list));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Ids past 2^63 come here as text. They are numbers again if all the others are unsigned too. */
static PetscErrorCode FindKind(const CoterieDictionary *dictionary, CoterieIdKind *kind)
{
  bool     text = false;
  uint64_t number;

  PetscFunctionBegin;
  for (int64_t i = 0; !text && i < CoterieTextCount(&dictionary->words); i++)
    text = !CoterieStringToUnsigned(CoterieTextGet(&dictionary->words, i), &number);
  PetscCall(CoterieAny(dictionary->comm, &text));
  *kind = text ? COTERIE_IDS_TEXT : COTERIE_IDS_UNSIGNED;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieDictionarySort(CoterieDictionary *dictionary, CoterieIntegers *lists[2], CoterieIds *ids,
                                     PetscLayout *layout)
{
  CoterieText   words = {0};
  CoterieBuffer origins = {0};
  PetscLayout   places;
  Ranked       *order;
  PetscInt     *position;

  PetscFunctionBegin;
  PetscCall(PetscFree(dictionary->slots));
  dictionary->capacity = 0;
  PetscCall(FindKind(dictionary, &ids->kind));
  PetscCall(CoterieLayoutCreate(dictionary->comm, CoterieTextCount(&dictionary->words), &places));
  PetscCall(SendToRanges(dictionary, places, ids->kind, &words, &origins));
  PetscCall(CoterieTextClear(&dictionary->words));
  PetscCall(CoterieLayoutCreate(dictionary->comm, CoterieTextCount(&words), layout));
  PetscCall(SortWords(ids->kind, &words, &order));
  if (ids->kind == COTERIE_IDS_UNSIGNED) PetscCall(PetscMalloc1((*layout)->n, &ids->number));
  for (PetscInt i = 0; i < (*layout)->n; i++) {
    if (ids->kind == COTERIE_IDS_UNSIGNED) ids->number[i] = (int64_t)order[i].key;
    else PetscCall(CoterieTextAppend(&ids->text, CoterieTextGet(&words, (int64_t)order[i].index)));
  }
  PetscCall(CoterieTextClear(&words));
  PetscCall(PetscMalloc1(places->n, &position));
  PetscCall(ReturnPositions(places, *layout, order, origins.data, position));
  PetscCall(PetscFree(order));
  PetscCall(CoterieBufferClear(&origins));
  for (int l = 0; l < 2; l++) PetscCall(Translate(places, position, lists[l]));
  PetscCall(PetscFree(position));
  PetscCall(PetscLayoutDestroy(&places));
  PetscFunctionReturn(PETSC_SUCCESS);
}
