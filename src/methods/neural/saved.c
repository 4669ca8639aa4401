#include "methods/neural/saved.h"

PetscErrorCode CoterieArchiveModelFields(CoterieArchive *archive, const char method[], int64_t latest, int64_t *version,
                                         int count, const CoterieModelField fields[])
{
  char name[64];

  PetscFunctionBegin;
  PetscCall(PetscSNPrintf(name, sizeof name, "%s_version", method));
  PetscCheck(CoterieArchiveHas(archive, name), archive->comm, COTERIE_ERR_INPUT,
             "--model: the file holds no model saved by %s", method);
  PetscCall(CoterieArchiveNumber(archive, name, COTERIE_INT64, version));
  PetscCheck(*version >= 1 && *version <= latest, archive->comm, COTERIE_ERR_INPUT,
             "--model: the model has version %" PRId64 ", and needs a later release of coterie", *version);
  for (int f = 0; f < count; f++)
    PetscCall(CoterieArchiveNumber(archive, fields[f].name, COTERIE_INT64, fields[f].value));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieCheckModel(MPI_Comm comm, bool sound, int64_t trainedFeatures, int64_t features)
{
  PetscFunctionBegin;
  PetscCheck(sound, comm, COTERIE_ERR_INPUT, "--model: the model's description is damaged");
  PetscCheck(trainedFeatures == features, comm, COTERIE_ERR_INPUT,
             "--model: the model was trained on %" PRId64 " features, and --features has %" PRId64, trainedFeatures,
             features);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieArchiveColumnScaling(CoterieArchive *archive, int64_t features, CoterieScaling *scaling)
{
  PetscFunctionBegin;
  if (archive->loading) PetscCall(CoterieScalingReserve(scaling, features));
  PetscCall(
      CoterieArchiveArray(archive, "feature_shift", COTERIE_FLOAT64, COTERIE_REPLICATED, features, 0, scaling->shift));
  PetscCall(CoterieArchiveArray(archive, "feature_factor", COTERIE_FLOAT64, COTERIE_REPLICATED, features, 0,
                                scaling->factor));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieArchiveWeights(CoterieArchive *archive, CoterieGcn *gcn)
{
  const int64_t rows[COTERIE_GCN_PARAMETERS] = {gcn->input->columns, 1, gcn->design.hidden, 1};

  PetscFunctionBegin;
  for (int i = 0; i < COTERIE_GCN_PARAMETERS; i++) {
    const CoterieParameter *p = &gcn->parameter[i];

    CoterieAssert(p->spread == COTERIE_REPLICATED);
    PetscCall(CoterieArchiveMatrix(archive, p->name, rows[i], p->columns, p->value.host));
    if (archive->loading) PetscCall(CoterieParameterUpload(p));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieArchiveKeptModel(CoterieArchive *archive, const CoterieBundle *model)
{
  PetscFunctionBegin;
  for (int i = 0; i < CoterieBundleCount(model); i++) {
    const CoterieArray *array = CoterieBundleAt(model, i);
    char                name[sizeof array->name];

    PetscCall(PetscSNPrintf(name, sizeof name, "kept/model/%s", array->name));
    PetscCall(CoterieArchiveArray(archive, name, array->type, array->spread, CoterieArrayRows(array), array->width,
                                  array->values.data));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieNoteAppliedModel(CoteriePartition partition, double loss)
{
  PetscFunctionBegin;
  PetscCheck(isfinite(loss), partition->comm, COTERIE_ERR_INPUT, "--model: the model gives values that are not finite");
  PetscCall(CoteriePartitionNote(partition, "loss", loss));
  partition->stopReason = "model_applied";
  PetscFunctionReturn(PETSC_SUCCESS);
}
