/* Files that would pass for an edge list, or for the format of their name, and are something else. */
#pragma once

#include "io/formats/format.h"

/* Not collective. Refuses the first file, which has no format's mark, where it is plainly no graph that can be read. */
PetscErrorCode CoterieRefuseMisfit(const CoteriePreview *preview, CoterieLines *lines);

/* Collective. Refuses shards of text that lack one end of their edges, because their folders' names hold it. */
PetscErrorCode CoterieRefuseEndsInFolders(const CoterieReading *reading);
