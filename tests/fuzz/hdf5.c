/* Matrices in other programs' HDF5 files. The container is its own library's to parse, so the input is a recipe for a
   sound file: which of the usual datasets and attributes it has, and their types, shapes and values. */
#include "harness.h"

#include <hdf5.h>

enum { MOST_VALUES = 32 };

typedef struct {
  const uint8_t *next, *end;
} Recipe;

static unsigned Take(Recipe *recipe)
{
  return recipe->next < recipe->end ? *recipe->next++ : 0;
}

#define PICK(recipe, choices) (choices)[Take(recipe) % PETSC_STATIC_ARRAY_LENGTH(choices)]

static double TakeNumber(Recipe *recipe)
{
  static const double odd[] = {-1, -2, 0.5, 0x1p31, 0x1p32, 1e12, 0x1p63, -0x1p63, 1e300, 1e-320, INFINITY, NAN};
  const unsigned      byte = Take(recipe);

  return byte < 200 ? byte % 40 : odd[(byte - 200) % PETSC_STATIC_ARRAY_LENGTH(odd)];
}

static const char *TakeWord(Recipe *recipe)
{
  static const char *const words[] = {"csr_matrix", "csc_matrix", "csc", "a", "b", "1", "2", "", "kind", "\xFF", "/X"};

  return PICK(recipe, words);
}

/* A shape may declare far more values than the recipe gives. They are then left unwritten. */
static hid_t TakeSpace(Recipe *recipe)
{
  const int dimensions = (int)(Take(recipe) % 4);
  hsize_t   extent[3];

  for (int d = 0; d < dimensions; d++) {
    const unsigned byte = Take(recipe);

    extent[d] = byte < 224 ? byte % 16 : (hsize_t)1 << (20 + byte - 224);
  }
  return H5Screate_simple(dimensions, extent, NULL);
}

static hid_t TakeType(Recipe *recipe)
{
  const hid_t numbers[] = {H5T_STD_I64LE, H5T_IEEE_F64LE, H5T_STD_I32BE, H5T_STD_U8LE, H5T_STD_U64LE, H5T_IEEE_F32LE};
  const unsigned choice = Take(recipe) % 8;
  const hid_t    type = H5Tcopy(choice < 6 ? numbers[choice] : H5T_C_S1);

  if (choice >= 6) H5Tset_size(type, choice == 6 ? H5T_VARIABLE : sizeof(double));
  return type;
}

/* Returns the type of `values` in memory. */
static hid_t TakeValues(Recipe *recipe, hid_t type, hssize_t count, void *values)
{
  const bool text = H5Tget_class(type) == H5T_STRING;

  for (hssize_t i = 0; i < count; i++) {
    if (!text) ((double *)values)[i] = TakeNumber(recipe);
    else if (H5Tis_variable_str(type) > 0) ((const char **)values)[i] = TakeWord(recipe);
    else strncpy((char *)values + i * sizeof(double), TakeWord(recipe), sizeof(double));
  }
  return text ? type : H5T_NATIVE_DOUBLE;
}

static void AddItem(Recipe *recipe, hid_t file, hid_t links, void *values)
{
  static const char *const groups[] = {"/", "/obsp/connectivities/", "/X/", "/obs/", "/obs/kind/", "/obs/_index/"};
  static const char *const names[] = {"indptr",     "indices",      "data", "shape",  "_index",   "kind", "codes",
                                      "categories", "values",       "X",    "format", "features", "id",   "bytes",
                                      "offset",     "encoding-type"};
  const bool               isAttribute = Take(recipe) % 2;
  const char *const group = PICK(recipe, groups), *const name = PICK(recipe, names);
  const hid_t    type = TakeType(recipe), space = TakeSpace(recipe), creation = H5Pcreate(H5P_DATASET_CREATE);
  const hssize_t count = H5Sget_simple_extent_npoints(space);
  hsize_t        extent[3] = {0};

  H5Sget_simple_extent_dims(space, extent, NULL);
  const bool small = extent[0] < 16 && extent[1] < 16 && extent[2] < 16 && count <= MOST_VALUES;
  H5Gclose(H5Gcreate2(file, group, links, H5P_DEFAULT, H5P_DEFAULT));
  if (small && isAttribute) {
    const hid_t attribute = H5Acreate_by_name(file, group, name, type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);

    H5Awrite(attribute, TakeValues(recipe, type, count, values), values);
    H5Aclose(attribute);
  } else {
    if (!small) H5Pset_chunk(creation, H5Sget_simple_extent_ndims(space), (const hsize_t[]){1, 1, 1});
    const hid_t parent = H5Gopen2(file, group, H5P_DEFAULT);
    const hid_t dataset = H5Dcreate2(parent, name, type, space, H5P_DEFAULT, creation, H5P_DEFAULT);

    if (small) H5Dwrite(dataset, TakeValues(recipe, type, count, values), H5S_ALL, H5S_ALL, H5P_DEFAULT, values);
    H5Dclose(dataset);
    H5Gclose(parent);
  }
  H5Pclose(creation);
  H5Sclose(space);
  H5Tclose(type);
}

static const char *Bake(Recipe *recipe)
{
  const hid_t access = H5Pcreate(H5P_FILE_ACCESS), links = H5Pcreate(H5P_LINK_CREATE);
  void       *values = calloc(MOST_VALUES, sizeof(double));

  H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
  H5Pset_fapl_core(access, 1 << 16, false);
  H5Pset_create_intermediate_group(links, true);
  const hid_t file = H5Fcreate("recipe", H5F_ACC_TRUNC, H5P_DEFAULT, access);
  while (recipe->next < recipe->end) AddItem(recipe, file, links, values);
  H5Fflush(file, H5F_SCOPE_GLOBAL);
  const ssize_t size = H5Fget_file_image(file, NULL, 0);
  if (size <= 0) abort();
  uint8_t *image = malloc(size);
  if (H5Fget_file_image(file, image, size) != size || H5Fclose(file) < 0) abort();
  const char *path = FuzzSave(image, size);
  free(image);
  free(values);
  H5Pclose(links);
  H5Pclose(access);
  return path;
}

int LLVMFuzzerTestOneInput(const uint8_t data[], size_t size)
{
  static const char *const settings[][3] = {{NULL}, {"unweighted", NULL}, {"matrix", "X"}};
  Recipe                   recipe = {data, data + size};
  const unsigned           choice = Take(&recipe) % 8;
  const CoterieGraph       graph = FuzzSmallGraph(choice % 2);
  const char              *path = Bake(&recipe);

  if (choice < 6) FuzzReadGraph(path, settings[choice / 2], choice % 2 ? "kind" : NULL);
  else FuzzReadFeatures(graph, path);
  return 0;
}
