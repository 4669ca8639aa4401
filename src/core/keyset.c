#include "core/keyset.h"

#include "core/sort.h"

/* A bitmap may take one byte for each addition. */
enum { KEYS_PER_ADDITION = 4, SMALL_RANGE = 1 << 12 };

PetscErrorCode CoterieKeySetOpen(CoterieKeySet *set, int64_t low, int64_t high, int64_t additions)
{
  const uint64_t span = high < low ? 0 : (uint64_t)high - (uint64_t)low;

  PetscFunctionBegin;
  *set = (CoterieKeySet){.low = low};
  if (span < UINT32_MAX && span <= (uint64_t)(SMALL_RANGE + KEYS_PER_ADDITION * additions)) {
    set->wordCount = (int64_t)(span / 32 + 1);
    PetscCall(PetscCalloc1(set->wordCount, &set->words));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieKeySetSeal(CoterieKeySet *set)
{
  uint64_t *keys;

  PetscFunctionBegin;
  set->count = 0;
  for (int64_t w = 0; w < set->wordCount; w++) {
    set->words[w].before = (uint32_t)set->count;
    set->count += CoterieCountBits(set->words[w].present);
  }
  if (set->words) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscMalloc1(set->map.count, &keys));
  for (int64_t s = 0; s < set->map.capacity; s++) {
    if (set->map.slots[s].value >= 0) keys[set->count++] = (uint64_t)set->map.slots[s].key ^ COTERIE_SIGN_BIT;
  }
  PetscCall(CoterieSortLocal(keys, set->count, sizeof(*keys), 1));
  for (int64_t i = 0; i < set->count; i++) CoterieMapProbe(&set->map, (int64_t)(keys[i] ^ COTERIE_SIGN_BIT))->value = i;
  PetscCall(PetscFree(keys));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void CoterieKeySetList(const CoterieKeySet *set, int64_t keys[])
{
  for (int64_t w = 0; w < set->wordCount; w++) {
    int64_t *key = keys ? keys + set->words[w].before : NULL;

    for (uint32_t bits = set->words[w].present; bits; bits &= bits - 1)
      *key++ = set->low + 32 * w + __builtin_ctz(bits);
  }
  for (int64_t s = 0; s < set->map.capacity; s++) {
    if (set->map.slots[s].value >= 0) keys[set->map.slots[s].value] = set->map.slots[s].key;
  }
}

PetscErrorCode CoterieKeySetClose(CoterieKeySet *set)
{
  PetscFunctionBegin;
  PetscCall(PetscFree(set->words));
  PetscCall(CoterieMapClear(&set->map));
  *set = (CoterieKeySet){0};
  PetscFunctionReturn(PETSC_SUCCESS);
}
