/* A saved model keeps the numbers that its training run gave to the communities, so that a number means the same on
   every graph that the model labels. */
#pragma once

#include "partition/partition.h"

/* Collective. For a partition whose labels are the network's k columns: adds to its model, if it has one, the number
   that renumbering is about to give each column. */
PetscErrorCode CoterieModelRecordNumbers(CoterieGraph graph, int k, CoteriePartition partition);

/* Collective. Each column's number, which the caller frees, or NULL for a model that was saved without them. */
PetscErrorCode CoterieModelGetNumbers(MPI_Comm comm, const CoterieBundle *model, int k, PetscInt *number[]);

/* Not collective. Moves each of the k values of each row to its column's number. */
void CoterieNumberColumns(int64_t rows, int k, const PetscInt number[], float values[]);

/* Collective. Keeps the labels, which are below k, from being renumbered. Some numbers may have no nodes. */
PetscErrorCode CoteriePartitionKeepNumbers(CoteriePartition partition, int k);
