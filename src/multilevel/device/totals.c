#include "multilevel/device/totals.h"

#include "multilevel/device/arguments.h"

PetscErrorCode CoterieDeviceTotalsOpen(CoterieDevice device, MPI_Comm comm, PetscInt labels, int width, int64_t mostMet,
                                       CoterieDeviceTotals *totals)
{
  CoterieTotalsTable *const table = &totals->table;
  const size_t              recordBytes = (1 + width) * sizeof(int64_t);

  PetscFunctionBegin;
  *totals = (CoterieDeviceTotals){.arena.device = device,
                                  .sent = CoterieDeviceListOf(device, recordBytes),
                                  .received = CoterieDeviceListOf(device, recordBytes)};
  PetscCall(CoterieTotalsPostOpen(comm, labels, width, &totals->post, table));
  totals->mostProxies = PetscMin(mostMet, labels - table->ownCount);
  table->places = totals->mostProxies + totals->mostProxies / 3 + 1;
  PetscCall(CoterieArenaReserve(&totals->arena, (table->ownCount + table->places) * width, &table->value));
  PetscCall(CoterieArenaReserve(&totals->arena, table->places, &table->label));
  PetscCall(CoterieArenaReserve(&totals->arena, totals->mostProxies, &table->used));
  PetscCall(CoterieDeviceListReserve(&totals->sent, totals->mostProxies));
  table->usedCount = &totals->sent.head->count;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieDeviceTotalsClose(CoterieDeviceTotals *totals)
{
  PetscFunctionBegin;
  PetscCall(CoterieDeviceListClear(&totals->sent));
  PetscCall(CoterieDeviceListClear(&totals->received));
  PetscCall(CoterieArenaClear(&totals->arena));
  PetscCall(CoterieTotalsPostClose(&totals->post));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieDeviceTotalsShare(CoterieDeviceTotals *totals)
{
  const CoterieDevice      device = totals->arena.device;
  CoterieTotalsPost *const post = &totals->post;
  CoterieListHead          head;

  PetscFunctionBegin;
  if (post->exchange.size == 1) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(CoterieLaunch(device, CoterieRecordProxies, totals->mostProxies, {totals->table, totals->sent.records}));
  PetscCall(CoterieDeviceListDownload(&totals->sent, &head, &post->sent));
  PetscCall(CoterieTotalsPostSend(post, 0, NULL));

  const int64_t questions = CoterieRecordCount(post, &post->received);
  PetscCall(CoterieDeviceListUpload(&totals->received, &post->received));
  PetscCall(CoterieLaunch(device, CoterieAddRecords, questions, {totals->table, totals->received.records}));
  PetscCall(CoterieLaunch(device, CoterieAnswerRecords, questions, {totals->table, totals->received.records}));
  PetscCall(
      CoterieDeviceCopy(device, COTERIE_TO_HOST, post->received.data, totals->received.records, post->received.size));
  PetscCall(CoterieTotalsPostReply(post, 0, NULL));

  PetscCall(CoterieDeviceListUpload(&totals->sent, &post->sent));
  PetscCall(CoterieLaunch(device, CoterieTakeAnswers, head.count, {totals->table, totals->sent.records}));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieDeviceTotalsDropProxies(CoterieDeviceTotals *totals)
{
  const int64_t count = CoterieRecordCount(&totals->post, &totals->post.sent);

  PetscFunctionBegin;
  PetscCall(CoterieLaunch(totals->arena.device, CoterieDropProxies, count, {totals->table, NULL}));
  if (count) PetscCall(CoterieDeviceListEmpty(&totals->sent));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieDeviceTotalsZero(CoterieDeviceTotals *totals)
{
  const CoterieTotalsTable *table = &totals->table;

  PetscFunctionBegin;
  PetscCall(CoterieDeviceFill(totals->arena.device, table->value, 0,
                              (table->ownCount + table->places) * table->width * sizeof(int64_t)));
  PetscCall(CoterieDeviceFill(totals->arena.device, table->label, -1, table->places * sizeof(PetscInt)));
  PetscCall(CoterieDeviceListEmpty(&totals->sent));
  PetscFunctionReturn(PETSC_SUCCESS);
}
