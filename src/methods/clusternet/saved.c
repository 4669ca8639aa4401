#include "methods/clusternet/saved.h"

/* The second version adds the scaling of the columns. A model without one is still saved as the first. */
enum { PLAIN_VERSION = 1, SCALED_VERSION };

typedef struct {
  int64_t version, features, hidden, outputs, k, direct, normalization, scaling;
  double  sharpness;
} Shape;

static PetscErrorCode ArchiveShape(Shape *shape, CoterieArchive *archive)
{
  const struct {
    const char *name;
    int64_t    *value;
  } fields[] = {{"features", &shape->features},    {"hidden", &shape->hidden},
                {"outputs", &shape->outputs},      {"k", &shape->k},
                {"direct", &shape->direct},        {"normalization", &shape->normalization},
                {"feature_scale", &shape->scaling}};

  PetscFunctionBegin;
  PetscCall(CoterieArchiveNumber(archive, "clusternet_version", COTERIE_INT64, &shape->version));
  PetscCheck(shape->version == PLAIN_VERSION || shape->version == SCALED_VERSION, archive->comm, COTERIE_ERR_INPUT,
             "--model: the model has version %" PRId64 ", and needs a later release of coterie", shape->version);
  for (size_t f = 0; f < PETSC_STATIC_ARRAY_LENGTH(fields); f++)
    PetscCall(CoterieArchiveNumber(archive, fields[f].name, COTERIE_INT64, fields[f].value));
  PetscCall(CoterieArchiveNumber(archive, "sharpness", COTERIE_FLOAT64, &shape->sharpness));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ArchiveColumns(const CoterieScaling *scaling, int64_t columns, CoterieArchive *archive)
{
  PetscFunctionBegin;
  PetscCall(
      CoterieArchiveArray(archive, "feature_shift", COTERIE_FLOAT64, COTERIE_REPLICATED, columns, 0, scaling->shift));
  PetscCall(
      CoterieArchiveArray(archive, "feature_factor", COTERIE_FLOAT64, COTERIE_REPLICATED, columns, 0, scaling->factor));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ArchiveWeights(CoterieClusterModel *model, CoterieArchive *archive)
{
  const CoterieGcn *gcn = &model->gcn;
  const int64_t     rows[COTERIE_GCN_PARAMETERS] = {gcn->input->columns, 1, gcn->design.hidden, 1};

  PetscFunctionBegin;
  for (int i = 0; i < COTERIE_GCN_PARAMETERS; i++) {
    const CoterieParameter *p = &gcn->parameter[i];

    PetscCall(CoterieArchiveMatrix(archive, p->name, rows[i], p->columns, p->value.host));
    if (archive->loading) PetscCall(CoterieParameterUpload(p));
  }
  if (model->design.direct) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(CoterieArchiveMatrix(archive, "centres", model->design.k, gcn->design.outputs, model->means.centres.host));
  if (archive->loading) PetscCall(CoterieKMeansSetCentres(&model->means));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieClusterModelSave(CoterieClusterModel *model, const CoterieScaling *scaling, CoterieBundle *saved)
{
  const CoterieClusterDesign *design = &model->design;
  CoterieArchive              archive = {model->gcn.graph->comm, saved, false};
  Shape                       shape = {.version = scaling->factor ? SCALED_VERSION : PLAIN_VERSION,
                                       .features = model->gcn.input->columns,
                                       .hidden = design->gcn.hidden,
                                       .outputs = design->gcn.outputs,
                                       .k = design->k,
                                       .direct = design->direct,
                                       .normalization = design->gcn.normalization,
                                       .scaling = scaling->rows,
                                       .sharpness = design->sharpness};

  PetscFunctionBegin;
  PetscCall(CoterieBundleClear(saved));
  PetscCall(ArchiveShape(&shape, &archive));
  if (scaling->factor) PetscCall(ArchiveColumns(scaling, shape.features, &archive));
  PetscCall(ArchiveWeights(model, &archive));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool IsWidth(int64_t columns)
{
  return columns >= 1 && columns <= COTERIE_MOST_COLUMNS;
}

PetscErrorCode CoterieClusterModelReadDesign(MPI_Comm comm, CoterieBundle *saved, int64_t features,
                                             CoterieClusterDesign *design, CoterieScaling *scaling)
{
  Shape shape;

  PetscFunctionBegin;
  PetscCheck(CoterieBundleFind(saved, "clusternet_version"), comm, COTERIE_ERR_INPUT,
             "--model: the file holds no model saved by clusternet");
  PetscCall(ArchiveShape(&shape, &(CoterieArchive){comm, saved, true}));
  PetscCheck(IsWidth(shape.hidden) && IsWidth(shape.outputs) && IsWidth(shape.k) &&
                 (uint64_t)shape.normalization <= COTERIE_MEAN && (uint64_t)shape.scaling <= COTERIE_SCALE_NONE,
             comm, COTERIE_ERR_INPUT, "--model: the model's description is damaged");
  PetscCheck(shape.features == features, comm, COTERIE_ERR_INPUT,
             "--model: the model was trained on %" PRId64 " features, and --features has %" PRId64, shape.features,
             features);
  design->gcn.hidden = (int)shape.hidden;
  design->gcn.outputs = (int)shape.outputs;
  design->gcn.normalization = (CoterieNormalization)shape.normalization;
  design->k = (int)shape.k;
  design->direct = shape.direct != 0;
  design->sharpness = shape.sharpness;
  *scaling = (CoterieScaling){.rows = (CoterieRowScaling)shape.scaling};
  if (shape.version == SCALED_VERSION) {
    PetscCall(CoterieScalingReserve(scaling, features));
    PetscCall(ArchiveColumns(scaling, features, &(CoterieArchive){comm, saved, true}));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieClusterModelLoad(CoterieClusterModel *model, CoterieBundle *saved)
{
  return ArchiveWeights(model, &(CoterieArchive){model->gcn.graph->comm, saved, true});
}
