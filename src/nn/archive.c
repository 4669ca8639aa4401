#include "nn/archive.h"

PetscErrorCode CoterieArchiveBlock(CoterieArchive *archive, const char name[], CoterieSpread spread, int64_t rows,
                                   int width, CoterieBlock *block)
{
  PetscFunctionBegin;
  PetscCall(CoterieBlockDownload(block, archive->loading ? 0 : rows * width));
  PetscCall(CoterieArchiveArray(archive, name, COTERIE_FLOAT32, spread, rows, width, block->host));
  if (archive->loading) PetscCall(CoterieBlockUpload(block, rows * width));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieArchiveMatrix(CoterieArchive *archive, const char name[], int64_t rows, int columns,
                                    float padded[])
{
  const int width = CoteriePadded(columns);
  float    *plain;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(rows * columns, &plain));
  CoterieCopyColumns(rows, columns, padded, width, plain, columns);
  const PetscErrorCode status =
      CoterieArchiveArray(archive, name, COTERIE_FLOAT32, COTERIE_REPLICATED, rows, columns, plain);

  CoterieCopyColumns(rows, columns, plain, columns, padded, width);
  PetscCall(PetscFree(plain));
  PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}
