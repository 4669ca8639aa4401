/* A checkpoint records every option's value, defaults included. Where a release has changed a default, the command
   that wrote a checkpoint before it still resumes, with the default that it had. */
#include "io/checkpoint/parts.h"

static const struct {
  const char *method, *option, *value;
} formerDefaults[] = {{"clusternet", "feature-scale", "max"},
                      {"clusternet", "patience", "100"},
                      {"nocd", "feature-scale", "length"},
                      {"nocd", "learning-rate", "0.001"},
                      {"nocd", "weight-decay", "0.02"}};

PetscErrorCode CoterieAdoptFormerDefaults(const CoterieBundle *stored, int run, CoterieDetector detector)
{
  const CoterieArray *options = CoterieBundleFind(stored, CoterieArrayNameFormat("run%d/options", run).text);
  char                described[4096], wanted[128];

  PetscFunctionBegin;
  if (!options || !options->values.size || options->spread != COTERIE_REPLICATED) PetscFunctionReturn(PETSC_SUCCESS);
  snprintf(described, sizeof(described), "%.*s ", (int)PetscMin(options->values.size, sizeof(described) - 2),
           (const char *)options->values.data);
  for (size_t f = 0; f < PETSC_STATIC_ARRAY_LENGTH(formerDefaults); f++) {
    snprintf(wanted, sizeof(wanted), " --%s %s ", formerDefaults[f].option, formerDefaults[f].value);
    if (!strcmp(detector->method->name, formerDefaults[f].method) && strstr(described, wanted) &&
        !CoterieOptionGiven(&detector->options, formerDefaults[f].option))
      PetscCall(CoterieOptionsSet(&detector->options, formerDefaults[f].option, formerDefaults[f].value));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
