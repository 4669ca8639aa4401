#include "core/mail.h"

enum { DEFAULT_ROUND_BYTES = 2 << 20, LARGEST_ROUND_BYTES = 1 << 30 };

PetscErrorCode CoterieMailOpen(MPI_Comm comm, CoterieMail *mail)
{
  PetscInt roundBytes = DEFAULT_ROUND_BYTES;

  PetscFunctionBegin;
  *mail = (CoterieMail){0};
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-coterie_round_bytes", &roundBytes, NULL));
  mail->roundBytes = (size_t)PetscClipInterval(roundBytes, 1, LARGEST_ROUND_BYTES);
  PetscCall(PetscCommDuplicate(comm, &mail->comm, &mail->tag));
  PetscCallMPI(MPI_Comm_rank(comm, &mail->rank));
  PetscCallMPI(MPI_Comm_size(comm, &mail->size));
  mail->share = (double)mail->rank / mail->size;
  PetscCall(PetscCalloc4(mail->size, &mail->outbox, mail->size + 1, &mail->inboxStart, mail->size, &mail->taken,
                         2 * mail->size, &mail->announced));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieMailClose(CoterieMail *mail)
{
  PetscFunctionBegin;
  for (PetscMPIInt r = 0; r < mail->size; r++) PetscCall(CoterieBufferClear(&mail->outbox[r]));
  PetscCall(CoterieBufferClear(&mail->inbox));
  PetscCall(CoterieBufferClear(&mail->requests));
  PetscCall(PetscFree4(mail->outbox, mail->inboxStart, mail->taken, mail->announced));
  PetscCall(PetscCommDestroy(&mail->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Tells each rank how much to expect. The lowest bit carries `more`, which saves a reduction. */
static PetscErrorCode Announce(CoterieMail *mail, bool *more)
{
  int64_t *sent = mail->announced, *received = mail->announced + mail->size;

  PetscFunctionBegin;
  for (PetscMPIInt r = 0; r < mail->size; r++) sent[r] = 2 * (int64_t)mail->outbox[r].size + (more && *more);
  PetscCallMPI(MPI_Alltoall(sent, 1, MPI_INT64_T, received, 1, MPI_INT64_T, mail->comm));
  for (PetscMPIInt r = 0; r < mail->size; r++) {
    mail->taken[r] = mail->inboxStart[r];
    mail->inboxStart[r + 1] = mail->inboxStart[r] + (size_t)(received[r] / 2);
    if (more && received[r] % 2) *more = true;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Starts a transfer in pieces whose length fits an int. MPI keeps them in order. */
static PetscErrorCode StartTransfer(CoterieMail *mail, PetscMPIInt peer, bool sending, void *data, size_t start,
                                    size_t end)
{
  PetscFunctionBegin;
  for (; start < end; start += mail->roundBytes) {
    const int   length = (int)PetscMin(end - start, mail->roundBytes);
    char       *piece = (char *)data + start;
    MPI_Request request;

    if (sending) PetscCallMPI(MPI_Isend(piece, length, MPI_BYTE, peer, mail->tag, mail->comm, &request));
    else PetscCallMPI(MPI_Irecv(piece, length, MPI_BYTE, peer, mail->tag, mail->comm, &request));
    PetscCall(CoterieBufferPush(&mail->requests, &request));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Transfer(CoterieMail *mail)
{
  const CoterieBuffer *own = &mail->outbox[mail->rank];
  const size_t        *start = mail->inboxStart;

  PetscFunctionBegin;
  PetscCall(CoterieBufferReserve(&mail->inbox, start[mail->size]));
  mail->inbox.size = start[mail->size];
  mail->requests.size = 0;
  for (PetscMPIInt step = 1; step < mail->size; step++) {
    const PetscMPIInt from = (mail->rank + mail->size - step) % mail->size, to = (mail->rank + step) % mail->size;

    PetscCall(StartTransfer(mail, from, false, mail->inbox.data, start[from], start[from + 1]));
    PetscCall(StartTransfer(mail, to, true, mail->outbox[to].data, 0, mail->outbox[to].size));
  }
  if (own->size) memcpy((char *)mail->inbox.data + start[mail->rank], own->data, own->size);
  PetscCallMPI(
      MPI_Waitall((int)CoterieBufferCount(&mail->requests, MPI_Request), mail->requests.data, MPI_STATUSES_IGNORE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieMailDeliver(CoterieMail *mail, bool *more)
{
  size_t held = 0;

  PetscFunctionBegin;
  PetscCall(Announce(mail, more));
  if (mail->size == 1) {
    const CoterieBuffer spare = mail->inbox;

    mail->inbox = mail->outbox[0];
    mail->outbox[0] = spare;
  } else PetscCall(Transfer(mail));
  /* Rounds that each favour another rank must not leave a large outbox behind for every rank. */
  for (PetscMPIInt r = 0; r < mail->size; r++) {
    held += mail->outbox[r].capacity;
    if (held > 4 * PetscMax(mail->roundBytes, mail->posted)) PetscCall(CoterieBufferClear(&mail->outbox[r]));
    mail->outbox[r].size = 0;
  }
  mail->posted = 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}
