/* NumPy's files and binary pairs, as a graph and as features. The first byte chooses the reader. Checksums would stop
   every change to an archive, so one choice packs the input, whose parts are each a name, a NUL and a .npy file. */
#include "harness.h"

#include <archive.h>
#include <archive_entry.h>

#define PART_MARK "\n--\n"

static const char *SaveAsArchive(CoterieString rest)
{
  static char     packed[1 << 20];
  struct archive *archive = archive_write_new();
  size_t          size = 0;

  archive_write_set_format_zip(archive);
  archive_write_set_bytes_in_last_block(archive, 1);
  archive_write_open_memory(archive, packed, sizeof(packed), &size);
  for (const char *nul; rest.length && (nul = memchr(rest.bytes, 0, rest.length));) {
    struct archive_entry *entry = archive_entry_new();
    const CoterieString   after = CoterieSkip(rest, (size_t)(nul + 1 - rest.bytes));
    const char           *mark = CoterieFind(after, PART_MARK);
    const size_t          length = mark ? (size_t)(mark - after.bytes) : after.length;

    archive_entry_set_pathname(entry, *rest.bytes ? rest.bytes : "-");
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_entry_set_size(entry, (la_int64_t)length);
    if (archive_write_header(archive, entry) == ARCHIVE_OK) archive_write_data(archive, after.bytes, length);
    archive_entry_free(entry);
    rest = CoterieSkip(after, length + (mark ? strlen(PART_MARK) : 0));
  }
  archive_write_free(archive);
  return FuzzSave((const uint8_t *)packed, size);
}

int LLVMFuzzerTestOneInput(const uint8_t data[], size_t size)
{
  static const char *const settings[][5] = {{NULL},
                                            {"bipartite", NULL},
                                            {"layout", "columns", "directed"},
                                            {"layout", "matrix", "signed"},
                                            {"format", "binary32"},
                                            {"format", "binary64"},
                                            {"format", "npz", "unweighted"}};

  if (!size) return 0;
  const CoterieGraph graph = FuzzSmallGraph(false);
  const size_t       reader = data[0] % 8;
  const char        *path =
      data[0] & 8 ? SaveAsArchive((CoterieString){(const char *)data + 1, size - 1}) : FuzzSave(data + 1, size - 1);
  if (reader < PETSC_STATIC_ARRAY_LENGTH(settings)) FuzzReadGraph(path, settings[reader], NULL);
  else FuzzReadFeatures(graph, path);
  return 0;
}
