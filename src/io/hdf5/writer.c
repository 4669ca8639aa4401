/* The file and its datasets are made collectively through MPI-IO, and then each rank writes its own contiguous slice.
   Two-phase transfers would gain little on such slices, and can lose the error of an aggregator's write.

   HDF5 cannot close a file after a failed write: it hangs or crashes. So space is reserved ahead of each dataset, while
   the file can still be closed, and after any other failure the file is removed and left open. */
#define _GNU_SOURCE
#include "io/hdf5/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum {
  METADATA_ROOM = 16 << 10,
  OBJECT_ROOM = 1 << 10,
  ATTRIBUTE_ROOM = 256,
  LONGEST_NAME = 128,
  LONGEST_MPI_PATH = 200,
  OFFSETS_AT_ONCE = 1 << 17
};

typedef struct {
  char    object[LONGEST_NAME], name[LONGEST_NAME];
  hid_t   type;  /* invalid for text */
  int64_t value; /* its bits, or the number of its text */
} Attribute;

static int ErrorOf(bool worked)
{
  return worked ? 0 : errno == ENOSPC || errno == EDQUOT || errno == EFBIG ? errno : EIO;
}

/* For one more object. HDF5 does not tell how far a parallel file has come, so this keeps a generous count. */
static PetscErrorCode Reserve(CoterieH5Writer *file, int64_t bytes)
{
  PetscFunctionBegin;
  file->size += bytes + OBJECT_ROOM;
  const bool           closable = file->output.reserved > 0;
  const PetscErrorCode code = CoterieOutputReserve(&file->output, file->size);
  if (code && closable) H5Fclose(file->id);
  PetscCall(code);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Without time stamps, the same graph gives the same bytes. */
static hid_t CreateTimeless(hid_t kind)
{
  const hid_t properties = H5Pcreate(kind);

  H5Pset_obj_track_times(properties, false);
  return properties;
}

/* A failure shows when the member is made. */
static void CreateGroupsAbove(const CoterieH5Writer *file, const char member[])
{
  const hid_t creation = CreateTimeless(H5P_GROUP_CREATE);
  char        group[LONGEST_NAME];

  for (const char *slash = member; (slash = strchr(slash + 1, '/'));) {
    snprintf(group, sizeof(group), "%.*s", (int)(slash - member), member);
    if (!H5Lexists(file->id, group, H5P_DEFAULT))
      H5Gclose(H5Gcreate2(file->id, group, H5P_DEFAULT, creation, H5P_DEFAULT));
  }
  H5Pclose(creation);
}

/* Open MPI 4 overruns a buffer on a path of about 250 bytes, so a long one goes through a descriptor of its folder. */
static const char *ShortenPath(CoterieH5Writer *file, char shortened[PATH_MAX])
{
  const char *path = file->output.temporary, *name = strrchr(path, '/');

  if (strlen(path) <= LONGEST_MPI_PATH) return path;
  snprintf(shortened, PATH_MAX, "%.*s", (int)(name - path), path);
  file->folder = open(shortened, O_PATH | O_CLOEXEC);
  snprintf(shortened, PATH_MAX, "/proc/self/fd/%d%s", file->folder, name);
  return shortened;
}

PetscErrorCode CoterieH5Create(MPI_Comm comm, const char path[], bool replace, CoterieH5Writer *file)
{
  PetscMPIInt size;
  char        shortened[PATH_MAX];

  PetscFunctionBegin;
  *file = (CoterieH5Writer){.comm = comm, .folder = -1};
  PetscCheck(strcmp(path, "-") != 0, comm, COTERIE_ERR_INPUT, "an HDF5 file cannot go to standard output");
  PetscCallMPI(MPI_Comm_size(comm, &size));
  PetscCall(CoterieOutputOpen(comm, path, replace, &file->output));
  PetscCall(CoterieOutputReserve(&file->output, METADATA_ROOM));
  const hid_t access = CoterieH5AccessAlone();
  H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18); /* the oldest format with checksums on its metadata */
  if (size > 1) H5Pset_fapl_mpio(access, comm, MPI_INFO_NULL);
  const hid_t creation = CreateTimeless(H5P_FILE_CREATE);
  file->id = H5Fcreate(ShortenPath(file, shortened), H5F_ACC_TRUNC, creation, access);
  H5Pclose(creation);
  H5Pclose(access);
  PetscCall(CoterieOutputAgree(&file->output, ErrorOf(file->id >= 0)));
  file->output.reserved = 0; /* creating truncated it */
  PetscCall(Reserve(file, METADATA_ROOM));

  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieH5DatasetBegin(CoterieH5Writer *file, const char name[], hid_t type, int64_t rows, int64_t width)
{
  const hsize_t extent[2] = {rows, width};

  PetscFunctionBegin;
  PetscCall(Reserve(file, rows * PetscMax(width, 1) * (int64_t)H5Tget_size(type)));
  const hid_t space = H5Screate_simple(width ? 2 : 1, extent, NULL), creation = CreateTimeless(H5P_DATASET_CREATE);
  H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY);
  H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
  CreateGroupsAbove(file, name);
  file->dataset = H5Dcreate2(file->id, name, type, space, H5P_DEFAULT, creation, H5P_DEFAULT);
  file->error = ErrorOf(file->dataset >= 0);
  H5Pclose(creation);
  H5Sclose(space);
  PetscFunctionReturn(PETSC_SUCCESS);
}

void CoterieH5DatasetPut(CoterieH5Writer *file, const CoterieH5Block *block)
{
  errno = 0;
  if (!file->error) file->error = ErrorOf(CoterieH5Transfer(file->dataset, true, block));
}

PetscErrorCode CoterieH5DatasetEnd(CoterieH5Writer *file)
{
  PetscFunctionBegin;
  PetscCall(CoterieOutputAgree(&file->output, file->error));
  PetscCall(CoterieOutputAgree(&file->output, ErrorOf(H5Dclose(file->dataset) >= 0)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieH5WriteRows(CoterieH5Writer *file, const char name[], hid_t stored, hid_t type, int64_t rows,
                                  int64_t width, const void *values)
{
  int64_t before, total;

  PetscFunctionBegin;
  PetscCall(CoteriePrefixSum(file->comm, rows, &before, &total));
  PetscCall(CoterieH5DatasetBegin(file, name, stored, total, width));
  CoterieH5DatasetPut(file, &(CoterieH5Block){type, {before, 0}, {rows, PetscMax(width, 1)}, (void *)values});
  PetscCall(CoterieH5DatasetEnd(file));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieH5WriteOffsets(CoterieH5Writer *file, const char name[], int64_t rows, const int64_t ends[])
{
  int64_t rowsBefore, total, entriesBefore, *batch;

  PetscFunctionBegin;
  PetscCall(CoteriePrefixSum(file->comm, rows, &rowsBefore, &total));
  PetscCall(CoteriePrefixSum(file->comm, rows ? ends[rows - 1] : 0, &entriesBefore, NULL));
  PetscCall(PetscMalloc1(PetscMin(rows + 1, OFFSETS_AT_ONCE), &batch));
  PetscCall(CoterieH5DatasetBegin(file, name, H5T_NATIVE_INT64, total + 1, 0));
  for (int64_t row = file->output.rank ? 0 : -1; row < rows; row += OFFSETS_AT_ONCE) {
    const int64_t count = PetscMin(rows - row, OFFSETS_AT_ONCE);

    for (int64_t i = 0; i < count; i++) batch[i] = row + i < 0 ? 0 : entriesBefore + ends[row + i];
    CoterieH5DatasetPut(file, &(CoterieH5Block){H5T_NATIVE_INT64, {rowsBefore + row + 1, 0}, {count, 1}, batch});
  }
  PetscCall(PetscFree(batch));
  PetscCall(CoterieH5DatasetEnd(file));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieH5WriteText(CoterieH5Writer *file, const char name[], const CoterieText *text)
{
  char member[LONGEST_NAME];

  PetscFunctionBegin;
  snprintf(member, sizeof(member), "%s/bytes", name);
  PetscCall(CoterieH5WriteRows(file, member, H5T_NATIVE_UINT8, H5T_NATIVE_UINT8, (int64_t)text->bytes.size, 0,
                               text->bytes.data));
  snprintf(member, sizeof(member), "%s/offset", name);
  PetscCall(CoterieH5WriteOffsets(file, member, CoterieTextCount(text), text->ends.data));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieH5Link(CoterieH5Writer *file, const char object[], const char name[])
{
  PetscFunctionBegin;
  PetscCall(Reserve(file, 0));
  const herr_t status = H5Lcreate_hard(file->id, object, file->id, name, H5P_DEFAULT, H5P_DEFAULT);
  PetscCall(CoterieOutputAgree(&file->output, ErrorOf(status >= 0)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieH5SetNumber(CoterieH5Writer *file, const char object[], const char name[], hid_t type,
                                  const void *value)
{
  Attribute attribute = {.type = type};

  PetscFunctionBegin;
  snprintf(attribute.object, sizeof(attribute.object), "%s", object);
  snprintf(attribute.name, sizeof(attribute.name), "%s", name);
  memcpy(&attribute.value, value, sizeof(attribute.value));
  PetscCall(CoterieBufferPush(&file->attributes, &attribute));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieH5SetText(CoterieH5Writer *file, const char object[], const char name[], const char text[])
{
  const int64_t number = CoterieTextCount(&file->attributeText);

  PetscFunctionBegin;
  PetscCall(CoterieTextAppend(&file->attributeText, (CoterieString){text ? text : "", text ? strlen(text) + 1 : 1}));
  PetscCall(CoterieH5SetNumber(file, object, name, H5I_INVALID_HID, &number));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieH5SetChecksum(CoterieH5Writer *file, const char object[], const char name[], uint64_t checksum)
{
  char digits[17];

  snprintf(digits, sizeof(digits), "%016" PRIx64, checksum);
  return CoterieH5SetText(file, object, name, digits);
}

static bool WriteAttribute(const CoterieH5Writer *file, hid_t id, const Attribute *attribute)
{
  const char *text = attribute->type < 0 ? CoterieTextGet(&file->attributeText, attribute->value).bytes : NULL;
  const hid_t type = H5Tcopy(text ? H5T_C_S1 : attribute->type), scalar = H5Screate(H5S_SCALAR);
  const void *value = &attribute->value;

  if (text) {
    H5Tset_size(type, file->fixedStrings ? strlen(text) + 1 : H5T_VARIABLE);
    H5Tset_cset(type, H5T_CSET_UTF8);
    value = file->fixedStrings ? (const void *)text : &text;
  }
  const hid_t created =
      H5Acreate_by_name(id, attribute->object, attribute->name, type, scalar, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
  const bool worked = H5Awrite(created, type, value) >= 0 && H5Aclose(created) >= 0;
  H5Sclose(scalar);
  H5Tclose(type);
  return worked;
}

/* Parallel HDF5 cannot write strings of variable length, which are what h5py and R read as plain text. So rank 0 adds
   the attributes once the ranks have closed the file. */
static bool WriteAttributes(const CoterieH5Writer *file)
{
  const hid_t      id = CoterieH5OpenAlone(file->output.temporary, H5F_ACC_RDWR);
  const Attribute *attributes = file->attributes.data;
  bool             worked = id >= 0;

  for (int64_t i = 0; i < CoterieBufferCount(&file->attributes, Attribute) && worked; i++)
    worked = WriteAttribute(file, id, &attributes[i]);
  return worked && H5Fclose(id) >= 0;
}

PetscErrorCode CoterieH5Commit(CoterieH5Writer *file)
{
  const int64_t room =
      ATTRIBUTE_ROOM * CoterieBufferCount(&file->attributes, Attribute) + (int64_t)file->attributeText.bytes.size;

  PetscFunctionBegin;

  errno = 0;
  PetscCall(CoterieOutputAgree(&file->output, ErrorOf(H5Fflush(file->id, H5F_SCOPE_LOCAL) >= 0)));

  PetscCall(CoterieOutputAgree(&file->output, ErrorOf(H5Fclose(file->id) >= 0)));
  if (file->folder >= 0) close(file->folder);
  file->output.reserved = 0; /* closing truncated it */
  PetscCall(CoterieOutputReserve(&file->output, file->size + room));
  PetscCall(CoterieOutputAgree(&file->output, ErrorOf(file->output.rank || WriteAttributes(file))));
  PetscCall(CoterieBufferClear(&file->attributes));
  PetscCall(CoterieTextClear(&file->attributeText));
  PetscCall(CoterieOutputCommit(&file->output));
  PetscFunctionReturn(PETSC_SUCCESS);
}
