/* The one way to exchange irregular data: post records to any ranks, then deliver them together.

   Data that grows with the graph goes in bounded rounds:

     for (bool more = true; more;) {
       for (; i < count && !CoterieMailIsFull(&mail); i++) PetscCall(CoterieMailPost(&mail, owner, &record));
       more = i < count;
       PetscCall(CoterieMailDeliver(&mail, &more));
       const Record *inbox = mail.inbox.data;
       for (int64_t r = 0; r < CoterieMailCount(&mail, Record); r++) ...
     }

   The inbox is ordered by sender, and then as posted. To answer, post one reply for each record to its sender and
   deliver again; the asker reads the replies in the order of its questions with CoterieMailTake(). */
#pragma once

#include "core/buffer.h"

typedef struct {
  MPI_Comm       comm;
  PetscMPIInt    rank, size, tag;
  CoterieBuffer *outbox;     /* one for each rank */
  size_t         posted;     /* bytes in all outboxes */
  CoterieBuffer  inbox;      /* valid until the next delivery */
  size_t        *inboxStart; /* the bytes from rank r are inboxStart[r] to inboxStart[r + 1] */
  double         share;      /* rank / size */
  size_t        *taken;
  int64_t       *announced;
  CoterieBuffer  requests;
  size_t         roundBytes; /* the size of a round and of the largest message; -coterie_round_bytes lowers it */
} CoterieMail;

/* Collective. */
PetscErrorCode CoterieMailOpen(MPI_Comm comm, CoterieMail *mail);
PetscErrorCode CoterieMailClose(CoterieMail *mail);

/* Collective. `more`, unless NULL, says whether this rank has more to post, and returns whether any rank has. */
PetscErrorCode CoterieMailDeliver(CoterieMail *mail, bool *more);

static inline PetscErrorCode CoterieMailPostBytes(CoterieMail *mail, PetscMPIInt rank, const void *bytes, size_t size)
{
  mail->posted += size;
  return CoterieBufferAppend(&mail->outbox[rank], bytes, size);
}

/* To build a record in place: reserve room for its largest size, then commit the size that it has. */
static inline PetscErrorCode CoterieMailReserve(CoterieMail *mail, PetscMPIInt rank, size_t size, void **room)
{
  CoterieBuffer *outbox = &mail->outbox[rank];

  if (outbox->size + size > outbox->capacity) PetscCall(CoterieBufferReserve(outbox, outbox->size + size));
  *room = (char *)outbox->data + outbox->size;
  return PETSC_SUCCESS;
}

static inline void CoterieMailCommit(CoterieMail *mail, PetscMPIInt rank, size_t size)
{
  mail->outbox[rank].size += size;
  mail->posted += size;
}

/* The item to post at step i of a walk over `count` items that are sorted by destination. Each rank starts at another
   place, or all would write to the same few ranks in each round. */
static inline int64_t CoterieMailStagger(const CoterieMail *mail, int64_t i, int64_t count)
{
  const int64_t item = i + (int64_t)((double)count * mail->share);

  return item < count ? item : item - count;
}

static inline bool CoterieMailIsFull(const CoterieMail *mail)
{
  return mail->posted >= mail->roundBytes;
}

/* The next `size` unread bytes from a rank. They are aligned only if every record has the same size. */
static inline const void *CoterieMailTakeBytes(CoterieMail *mail, PetscMPIInt rank, size_t size)
{
  mail->taken[rank] += size;
  return (const char *)mail->inbox.data + (mail->taken[rank] - size);
}

static inline bool CoterieMailHasUnread(const CoterieMail *mail, PetscMPIInt rank)
{
  return mail->taken[rank] < mail->inboxStart[rank + 1];
}

#define CoterieMailPost(mail, rank, record) CoterieMailPostBytes(mail, rank, record, sizeof(*(record)))
#define CoterieMailTake(mail, rank, record)                                                                            \
  ((void)memcpy(record, CoterieMailTakeBytes(mail, rank, sizeof(*(record))), sizeof(*(record))))
#define CoterieMailCount(mail, type) CoterieBufferCount(&(mail)->inbox, type)
