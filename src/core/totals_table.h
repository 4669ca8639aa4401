/* The table of core/totals.h, and what one thread does with it. It lies in the host's memory or in a GPU's. */
#pragma once

#include "core/atomic.h"
#include "core/random.h"

/* The slots are the own labels, and then the places of a hash table of proxies for the others. */
typedef struct {
  int       width; /* integers for each label */
  PetscInt  first; /* of the own labels */
  int64_t   ownCount, places;
  int64_t  *value;            /* by slot */
  PetscInt *label;            /* of each place; -1 in a free one */
  int64_t  *used, *usedCount; /* the places that are taken, in any order */
} CoterieTotalsTable;

/* Finds a label's place in a hash table that has a free one, and claims that if the label has none. The labels lie
   `stride` bytes apart. */
COTERIE_DEVICE int64_t CoterieClaimPlace(PetscInt *labels, size_t stride, int64_t places, PetscInt label, bool *claimed)
{
  int64_t place = (int64_t)CoterieMultiplyHigh((uint64_t)label * UINT64_C(0x9E3779B97F4A7C15), places);

  for (;; place = place + 1 < places ? place + 1 : 0) {
    PetscInt *const at = (PetscInt *)((char *)labels + place * stride);
    PetscInt        held = CoterieAtomicLoad(at);

    if (held < 0) held = CoterieAtomicReplace(at, -1, label);
    *claimed = held < 0;
    if (held < 0 || held == label) return place;
  }
}

COTERIE_DEVICE bool CoterieTotalsOwn(const CoterieTotalsTable *table, PetscInt label)
{
  return (uint64_t)((int64_t)label - table->first) < (uint64_t)table->ownCount;
}

/* Makes a proxy if the label needs one. */
COTERIE_DEVICE int64_t CoterieTotalsSlot(const CoterieTotalsTable *table, PetscInt label)
{
  bool claimed;

  if (CoterieTotalsOwn(table, label)) return label - table->first;
  CoterieAssert(label >= 0 && CoterieAtomicLoad(table->usedCount) < table->places);
  const int64_t place = CoterieClaimPlace(table->label, sizeof(PetscInt), table->places, label, &claimed);
  if (claimed) table->used[CoterieAtomicAdd(table->usedCount, 1)] = place;
  return table->ownCount + place;
}

COTERIE_DEVICE int64_t *CoterieTotalsOf(const CoterieTotalsTable *table, PetscInt label)
{
  return table->value + CoterieTotalsSlot(table, label) * table->width;
}

COTERIE_DEVICE void CoterieTotalsAdd(int count, const int64_t added[], int64_t total[])
{
  for (int w = 0; w < count; w++) {
    if (added[w]) CoterieAtomicAdd(&total[w], added[w]);
  }
}

/* A proxy travels as a record: its label, and then its values. */
COTERIE_DEVICE int64_t *CoterieRecordAt(const CoterieTotalsTable *table, int64_t records[], int64_t record)
{
  return records + record * (1 + table->width);
}

COTERIE_DEVICE int64_t *CoterieProxyValues(const CoterieTotalsTable *table, int64_t proxy)
{
  return table->value + (table->ownCount + table->used[proxy]) * table->width;
}

/* The four steps of a record's journey, two on its own rank and two at the label's owner. */
COTERIE_DEVICE void CoterieRecordProxy(const CoterieTotalsTable *table, int64_t records[], int64_t proxy)
{
  int64_t *record = CoterieRecordAt(table, records, proxy);

  record[0] = table->label[table->used[proxy]];
  for (int w = 0; w < table->width; w++) record[1 + w] = CoterieProxyValues(table, proxy)[w];
}

COTERIE_DEVICE void CoterieAddRecord(const CoterieTotalsTable *table, int64_t records[], int64_t r)
{
  const int64_t *record = CoterieRecordAt(table, records, r);

  CoterieTotalsAdd(table->width, record + 1, CoterieTotalsOf(table, (PetscInt)record[0]));
}

COTERIE_DEVICE void CoterieAnswerRecord(const CoterieTotalsTable *table, int64_t records[], int64_t r)
{
  int64_t       *record = CoterieRecordAt(table, records, r);
  const int64_t *total = CoterieTotalsOf(table, (PetscInt)record[0]);

  for (int w = 0; w < table->width; w++) record[1 + w] = total[w];
}

COTERIE_DEVICE void CoterieTakeAnswer(const CoterieTotalsTable *table, int64_t records[], int64_t proxy)
{
  for (int w = 0; w < table->width; w++)
    CoterieProxyValues(table, proxy)[w] = CoterieRecordAt(table, records, proxy)[1 + w];
}

COTERIE_DEVICE void CoterieDropProxy(const CoterieTotalsTable *table, int64_t proxy)
{
  table->label[table->used[proxy]] = -1;
  for (int w = 0; w < table->width; w++) CoterieProxyValues(table, proxy)[w] = 0;
}
