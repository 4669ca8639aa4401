#include "cli/summary.h"

#include <stdarg.h>

enum { LONGEST_VALUE = 4096 };

/* JSON holds only UTF-8, and a path may be in any encoding. */
static json_t *CreateText(const char value[])
{
  json_t *text = json_string(value);
  char    ascii[LONGEST_VALUE];

  if (text) return text;
  snprintf(ascii, sizeof(ascii), "%s", value);
  for (char *c = ascii; *c; c++) *c = (unsigned char)*c < 0x80 ? *c : '?';
  return json_string(ascii);
}

void CoterieSummarySetInteger(json_t *summary, const char key[], int64_t value)
{
  json_object_set_new(summary, key, json_integer(value));
}

void CoterieSummarySetReal(json_t *summary, const char key[], double value)
{
  json_object_set_new(summary, key, isfinite(value) ? json_real(value) : json_null());
}

void CoterieSummarySetText(json_t *summary, const char key[], const char value[])
{
  json_object_set_new(summary, key, value ? CreateText(value) : json_null());
}

void CoterieSummarySetChecksum(json_t *summary, const char key[], uint64_t value)
{
  json_object_set_new(summary, key, json_sprintf("%016" PRIx64, value));
}

void CoterieSummaryNote(json_t *summary, const char format[], ...)
{
  char    sentence[LONGEST_VALUE];
  va_list arguments;

  va_start(arguments, format);
  vsnprintf(sentence, sizeof(sentence), format, arguments);
  va_end(arguments);
  if (!json_object_get(summary, "notes")) json_object_set_new(summary, "notes", json_array());
  json_array_append_new(json_object_get(summary, "notes"), CreateText(sentence));
}

void CoteriePrintHarmless(FILE *stream, const char prefix[], const char text[])
{
  char   line[4 * LONGEST_VALUE];
  size_t used = 0;

  for (; *text && used + 5 < sizeof(line); text++) {
    const unsigned char c = (unsigned char)*text;

    used += (size_t)snprintf(line + used, 5, (c < ' ' && c != '\t') || c == 0x7F ? "\\x%02x" : "%c", c);
  }
  fprintf(stream, "%s%.*s\n", prefix, (int)used, line);
}

static void FormatSize(double bytes, char text[LONGEST_VALUE])
{
  static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB"};
  size_t                   unit = 0;

  for (; bytes >= 1024 && unit + 1 < PETSC_STATIC_ARRAY_LENGTH(units); unit++) bytes /= 1024;
  snprintf(text, LONGEST_VALUE, "%.*f %s", unit ? 1 : 0, bytes, units[unit]);
}

static void FormatScalar(const char key[], const json_t *value, char text[LONGEST_VALUE])
{
  const double number = json_number_value(value);

  if (json_is_number(value) && strstr(key, "bytes")) FormatSize(number, text);
  else if (json_is_real(value) && strstr(key, "seconds")) snprintf(text, LONGEST_VALUE, "%.3f", number);
  else if (json_is_integer(value)) snprintf(text, LONGEST_VALUE, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
  else if (json_is_real(value)) snprintf(text, LONGEST_VALUE, "%.6g", number);
  else if (json_is_string(value)) snprintf(text, LONGEST_VALUE, "%s", json_string_value(value));
  else if (json_is_boolean(value)) snprintf(text, LONGEST_VALUE, json_is_true(value) ? "yes" : "no");
  else snprintf(text, LONGEST_VALUE, value ? "undefined" : "-");
}

static void FormatValue(const char key[], json_t *value, char text[LONGEST_VALUE])
{
  const char *name;
  json_t     *item;
  size_t      used = 0, i;
  char        part[LONGEST_VALUE];

  text[0] = '\0';
  if (!json_is_object(value) && !json_is_array(value)) FormatScalar(key, value, text);
  json_object_foreach(value, name, item)
  {
    FormatScalar(key, item, part);
    if (used < LONGEST_VALUE)
      used += snprintf(text + used, LONGEST_VALUE - used, "%s%s %s", used ? ", " : "", name, part);
  }
  json_array_foreach(value, i, item)
  {
    FormatScalar(key, item, part);
    if (used < LONGEST_VALUE) used += snprintf(text + used, LONGEST_VALUE - used, "%s%s", used ? ", " : "", part);
  }
}

static void FormatKey(const char key[], int width, char text[LONGEST_VALUE])
{
  const char *unit = strstr(key, "_bytes"); /* the value shows it */
  const int   length = (int)(unit && !unit[strlen("_bytes")] ? (size_t)(unit - key) : strlen(key));
  const bool  peak = !strncmp(key, "peak", 4);

  snprintf(text, LONGEST_VALUE, "%.*s%-*s", length, key, PetscMax(width - length, 0), peak ? " memory" : "");
  for (char *c = text; (c = strchr(c, '_'));) *c = ' ';
}

/* Every key of any row, with null values. The time goes last. */
static json_t *CreateColumns(json_t *rows)
{
  json_t     *columns = json_object(), *row, *unused;
  const char *key;
  size_t      r;

  json_array_foreach(rows, r, row)
  {
    json_object_foreach(row, key, unused) json_object_set_new(columns, key, json_null());
  }
  if (!json_object_del(columns, "seconds")) json_object_set_new(columns, "seconds", json_null());
  return columns;
}

static void PrintTable(json_t *rows)
{
  json_t     *widths = CreateColumns(rows), *row, *width;
  const char *key, *gap = "";
  char        text[LONGEST_VALUE];
  size_t      r;

  putchar('\n');
  json_object_foreach(widths, key, width)
  {
    size_t widest = strlen(key);

    json_array_foreach(rows, r, row)
    {
      FormatValue(key, json_object_get(row, key), text);
      widest = PetscMax(widest, strlen(text));
    }
    CoterieSummarySetInteger(widths, key, (int64_t)widest);
    FormatKey(key, 0, text);
    printf("%s%*s", gap, (int)widest, text);
    gap = "  ";
  }
  putchar('\n');
  json_array_foreach(rows, r, row)
  {
    char   line[LONGEST_VALUE] = "";
    size_t used = 0;

    json_object_foreach(widths, key, width)
    {
      FormatValue(key, json_object_get(row, key), text);
      if (used < sizeof(line))
        used +=
            snprintf(line + used, sizeof(line) - used, "%s%*s", used ? "  " : "", (int)json_integer_value(width), text);
    }
    CoteriePrintHarmless(stdout, "", line);
  }
  json_decref(widths);
}

void CoterieSummaryPrintCsv(json_t *rows)
{
  json_t     *columns = CreateColumns(rows), *row, *unused;
  const char *key, *comma = "";
  size_t      r;

  json_object_foreach(columns, key, unused)
  {
    printf("%s%s", comma, key);
    comma = ",";
  }
  json_array_foreach(rows, r, row)
  {
    comma = "\n";
    json_object_foreach(columns, key, unused)
    {
      const json_t *value = json_object_get(row, key);

      printf("%s%s", comma, json_is_string(value) ? json_string_value(value) : "");
      if (json_is_number(value)) printf("%.15g", json_number_value(value));
      comma = ",";
    }
  }
  putchar('\n');
  json_decref(columns);
}

static bool IsTable(const json_t *value)
{
  return json_is_object(json_array_get(value, 0));
}

void CoterieSummaryPrint(json_t *summary, bool asJson)
{
  const char *key;
  json_t     *value, *notes = json_object_get(summary, "notes");
  char        label[LONGEST_VALUE], text[LONGEST_VALUE];
  int         width = 0;
  size_t      i;

  if (!json_object_size(summary)) return;
  if (asJson) {
    json_dumpf(summary, stdout, 0);
    putchar('\n');
    return;
  }
  json_object_foreach(summary, key, value) width = PetscMax(width, (int)strlen(key) + 2);
  json_object_foreach(summary, key, value)
  {
    if (value == notes || IsTable(value)) continue;
    FormatKey(key, width, label);
    FormatValue(key, value, text);
    CoteriePrintHarmless(stdout, label, text);
  }
  json_object_foreach(summary, key, value)
  {
    if (IsTable(value)) PrintTable(value);
  }
  json_array_foreach(notes, i, value) CoteriePrintHarmless(stdout, i ? "" : "\n", json_string_value(value));
}
