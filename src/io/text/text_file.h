/* A text file that all ranks write, in rank order, and that appears whole or not at all. The path "-" is standard
   output. Functions are collective unless they say otherwise. */
#pragma once

#include "io/text/print.h"
#include "io/write/output.h"

typedef struct {
  MPI_Comm      comm;
  PetscMPIInt   rank, size;
  bool          toStandardOutput;
  CoterieOutput output;
  int           descriptor;
  int64_t       length;
} CoterieTextFile;

PetscErrorCode CoterieTextFileOpen(MPI_Comm comm, const char path[], bool replace, CoterieTextFile *file);

/* Appends every rank's `count` items, holding only a megabyte or so of text for each thread at a time. */
PetscErrorCode CoterieTextFileWriteItems(CoterieTextFile *file, int64_t count, CoterieItemPrinter *print,
                                         const void *context);

/* Appends rank 0's string. The other ranks' may be NULL. */
PetscErrorCode CoterieTextFileWrite(CoterieTextFile *file, const char text[]);
PetscErrorCode CoterieTextFileCommit(CoterieTextFile *file);
