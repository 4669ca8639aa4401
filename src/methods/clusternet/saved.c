#include "methods/clusternet/saved.h"

#include "methods/neural/numbers.h"
#include "methods/neural/saved.h"

/* The second version adds the scaling of the columns, and the third the factors. A model is saved as the first version
   that can hold it. */
enum { PLAIN_VERSION = 1, SCALED_VERSION, FACTORS_VERSION };

typedef struct {
  int64_t version, features, hidden, outputs, k, direct, normalization, scaling;
  double  sharpness;
} Shape;

static PetscErrorCode ArchiveShape(Shape *shape, CoterieArchive *archive)
{
  const CoterieModelField fields[] = {{"features", &shape->features},    {"hidden", &shape->hidden},
                                      {"outputs", &shape->outputs},      {"k", &shape->k},
                                      {"direct", &shape->direct},        {"normalization", &shape->normalization},
                                      {"feature_scale", &shape->scaling}};

  PetscFunctionBegin;
  PetscCall(CoterieArchiveModelFields(archive, "clusternet", FACTORS_VERSION, &shape->version,
                                      PETSC_STATIC_ARRAY_LENGTH(fields), fields));
  PetscCall(CoterieArchiveNumber(archive, "sharpness", COTERIE_FLOAT64, &shape->sharpness));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ArchiveInput(CoterieClusterState *s, const Shape *shape, CoterieArchive *archive)
{
  const bool scaled = archive->loading
                          ? shape->version == SCALED_VERSION || CoterieArchiveHas(archive, "feature_factor")
                          : s->scaling.factor != NULL;

  PetscFunctionBegin;
  if (scaled) PetscCall(CoterieArchiveColumnScaling(archive, shape->features, &s->scaling));
  if (shape->version < FACTORS_VERSION) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(CoterieArchiveNumber(archive, "feature_weight", COTERIE_FLOAT64, &s->featureWeight));
  PetscCall(CoterieFactorsArchive(s->task.device, &s->factors, archive));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The published form keeps the centres from before its step of k-means, and takes that step on each graph. With factors
   the centres stay where training left them, so a graph that lacks a community cannot draw its centre away. */
PetscErrorCode CoterieClusterModelSave(CoterieClusterState *s, CoterieBundle *saved)
{
  const CoterieClusterDesign *design = &s->model.design;
  const CoterieKMeans        *means = &s->model.means;
  CoterieArchive              archive = {s->task.graph->comm, saved, false};
  Shape                       shape = {.version = s->factors.count    ? FACTORS_VERSION
                                                  : s->scaling.factor ? SCALED_VERSION
                                                                      : PLAIN_VERSION,
                                       .features = s->task.features->width,
                                       .hidden = design->gcn.hidden,
                                       .outputs = design->gcn.outputs,
                                       .k = design->k,
                                       .direct = design->direct,
                                       .normalization = design->gcn.normalization,
                                       .scaling = s->scaling.rows,
                                       .sharpness = design->sharpness};

  PetscFunctionBegin;
  PetscCall(CoterieBundleClear(saved));
  PetscCall(ArchiveShape(&shape, &archive));
  PetscCall(ArchiveInput(s, &shape, &archive));
  PetscCall(CoterieArchiveWeights(&archive, &s->model.gcn));
  if (!design->direct)
    PetscCall(CoterieArchiveMatrix(&archive, "centres", design->k, means->columns,
                                   s->factors.count ? means->moved.host : means->centres.host));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieClusterModelReadDesign(CoterieClusterState *s, CoterieBundle *saved)
{
  CoterieArchive archive = {s->task.given->comm, saved, true};
  Shape          shape;

  PetscFunctionBegin;
  PetscCall(ArchiveShape(&shape, &archive));
  PetscCall(CoterieCheckModel(archive.comm,
                              CoterieIsLayerWidth(shape.hidden) && CoterieIsLayerWidth(shape.outputs) &&
                                  CoterieIsLayerWidth(shape.k) && (uint64_t)shape.normalization <= COTERIE_MEAN &&
                                  (uint64_t)shape.scaling <= COTERIE_SCALE_NONE &&
                                  !(shape.direct && shape.version == FACTORS_VERSION),
                              shape.features, s->task.features->width));
  s->design.gcn.hidden = (int)shape.hidden;
  s->design.gcn.outputs = (int)shape.outputs;
  s->design.gcn.normalization = (CoterieNormalization)shape.normalization;
  s->design.k = (int)shape.k;
  s->design.direct = shape.direct != 0;
  s->design.sharpness = shape.sharpness;
  s->scaling = (CoterieScaling){.rows = (CoterieRowScaling)shape.scaling};
  if (shape.version == FACTORS_VERSION) s->factors = (CoterieFactors){shape.features, .count = (int)shape.outputs};
  PetscCall(ArchiveInput(s, &shape, &archive));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieClusterModelLoad(CoterieClusterState *s, CoterieBundle *saved)
{
  CoterieKMeans *const means = &s->model.means;
  CoterieArchive       archive = {s->task.graph->comm, saved, true};

  PetscFunctionBegin;
  PetscCall(CoterieArchiveWeights(&archive, &s->model.gcn));
  s->exponent = 1;
  if (CoterieArchiveHas(&archive, "exponent"))
    PetscCall(CoterieArchiveNumber(&archive, "exponent", COTERIE_FLOAT64, &s->exponent));
  PetscCall(CoterieCheckModel(archive.comm, s->exponent > 0 && s->exponent <= 1, 0, 0));
  PetscCall(CoterieModelGetNumbers(archive.comm, saved, s->design.k, &s->number));
  if (s->design.direct) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(CoterieArchiveMatrix(&archive, "centres", means->k, means->columns, means->centres.host));
  PetscCall(CoterieKMeansSetCentres(means));
  PetscFunctionReturn(PETSC_SUCCESS);
}
