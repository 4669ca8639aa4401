/* Bundles as HDF5 datasets. One that is spread over the ranks has the attribute `distributed`. */
#include "io/hdf5/format.h"

enum { LONGEST_NAME = 128 };

PetscErrorCode CoterieStoredWriteArrays(CoterieH5Writer *file, const char prefix[], const CoterieBundle *bundle)
{
  PetscFunctionBegin;
  for (int i = 0; i < CoterieBundleCount(bundle); i++) {
    const CoterieArray *array = CoterieBundleAt(bundle, i);
    const hid_t         type = CoterieH5Type(array->type);
    const bool          mine = array->spread == COTERIE_DISTRIBUTED || !file->output.rank;
    char                name[LONGEST_NAME];

    snprintf(name, sizeof(name), "%s%s", prefix, array->name);
    PetscCall(CoterieH5WriteRows(file, name, array->type == COTERIE_INT32 && prefix[0] ? H5T_NATIVE_INT64 : type, type,
                                 mine ? CoterieArrayRows(array) : 0, array->width, array->values.data));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieBundleWrite(MPI_Comm comm, const CoterieBundle *bundle, CoterieStoredKind kind, const char path[],
                                  bool replace)
{
  CoterieH5Writer file;

  PetscFunctionBegin;
  PetscCall(CoterieStoredCreate(comm, path, kind, replace, &file));
  PetscCall(CoterieStoredWriteArrays(&file, "", bundle));
  for (int i = 0; i < CoterieBundleCount(bundle); i++) {
    const CoterieArray *array = CoterieBundleAt(bundle, i);

    if (array->spread == COTERIE_DISTRIBUTED) PetscCall(CoterieH5SetInteger(&file, array->name, "distributed", 1));
  }
  PetscCall(CoterieH5Commit(&file));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadArray(const CoterieH5Reader *file, const char name[], CoterieBundle *bundle)
{
  CoterieH5Shape shape;
  CoterieType    type;
  int64_t        distributed = 0, start = 0;

  PetscFunctionBegin;
  PetscCall(CoterieH5GetShape(file, name, &shape));
  if (shape.kind == H5T_FLOAT) type = shape.itemSize == 4 ? COTERIE_FLOAT32 : COTERIE_FLOAT64;
  else type = shape.itemSize == 1 ? COTERIE_UINT8 : shape.itemSize == 4 ? COTERIE_INT32 : COTERIE_INT64;
  PetscCheck(strlen(name) < sizeof(((CoterieArray *)NULL)->name), file->comm, COTERIE_ERR_INPUT,
             "%s: /%s is not one of coterie's arrays", file->path, name);
  CoterieH5GetNumbers(file, name, "distributed", H5T_NATIVE_INT64, 1, &distributed);
  int64_t rows = shape.rows;
  if (distributed) CoterieH5EvenSlice(file, shape.rows, &start, &rows);
  PetscCall(CoterieBundleAppend(bundle, name, type, distributed ? COTERIE_DISTRIBUTED : COTERIE_REPLICATED, 0,
                                shape.width, NULL));
  CoterieBuffer *values = &CoterieBundleFind(bundle, name)->values;
  values->size = rows * PetscMax(shape.width, 1) * CoterieTypeSize(type);
  PetscCall(CoterieBufferReserve(values, values->size));
  PetscCall(CoterieH5ReadRows(file, name, CoterieH5Type(type), start, rows, values->data));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieBundleRead(MPI_Comm comm, const char path[], CoterieStoredKind kind, CoterieBundle *bundle)
{
  CoterieH5Reader file;
  CoterieText     names = {0};

  PetscFunctionBegin;
  PetscCall(CoterieStoredOpen(comm, path, kind, &file));
  PetscCall(CoterieH5ListDatasets(&file, &names));
  for (int64_t i = 0; i < CoterieTextCount(&names); i++)
    PetscCall(ReadArray(&file, CoterieTextGet(&names, i).bytes, bundle));
  PetscCall(CoterieTextClear(&names));
  CoterieH5Close(&file);
  PetscFunctionReturn(PETSC_SUCCESS);
}
