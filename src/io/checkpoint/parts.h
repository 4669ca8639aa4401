/* The parts of a checkpoint. A folder is a prefix of array names that ends in a slash, such as "run0/state/". */
#pragma once

#include "methods/method.h"

typedef struct {
  char text[sizeof(((CoterieArray *)NULL)->name)];
} CoterieArrayName;

CoterieArrayName CoterieArrayNameFormat(const char format[], ...) PETSC_ATTRIBUTE_FORMAT(1, 2);

/* A view is a bundle that borrows its values, so that saving copies nothing. Clear only its `arrays`. */
PetscErrorCode CoterieViewAddBundle(CoterieBundle *view, const char folder[], const CoterieBundle *bundle);

/* Not collective. Moves the values of the arrays in `folder` to new arrays of `taken`, named without the folder. */
PetscErrorCode CoterieBundleTakeFolder(CoterieBundle *bundle, const char folder[], CoterieBundle *taken);

/* Not collective. Adds all of a finished partition to a view. `made` receives the arrays that had to be computed. */
PetscErrorCode CoterieViewAddPartition(CoterieBundle *view, const char folder[], CoteriePartition partition,
                                       CoterieBundle *made);

/* Collective. The reverse, on any number of ranks. The stop reason points into `stored`. */
PetscErrorCode CoterieBundleTakePartition(CoterieBundle *stored, const char folder[], CoterieDetector detector,
                                          CoterieGraph graph, CoteriePartition *partition);

/* Logically collective. Sets the options that were not given, and whose stored value is an earlier release's default.
 */
PetscErrorCode CoterieAdoptFormerDefaults(const CoterieBundle *stored, int run, CoterieDetector detector);

/* Collective. Adds to `identities` what decides a run's result: the graph, the options and the other inputs. */
PetscErrorCode CoterieIdentityRecord(CoterieBundle *identities, int run, CoterieDetector detector, CoterieGraph graph);

/* Logically collective. Refuses a stored run that differs from the recorded one, and says how. */
PetscErrorCode CoterieIdentityCheck(MPI_Comm comm, const CoterieBundle *identities, const CoterieBundle *stored,
                                    int run, const char path[]);
