#include "multilevel/device/mirror.h"

#include "core/monitor.h"

static CoterieMirror *PlaceOf(const CoterieLevel *level)
{
  return &level->mirrors->mirror[level->rows != level->mirrors->finest];
}

PetscErrorCode CoterieLevelMirror(const CoterieLevel *level, CoterieMirror **mirror)
{
  CoterieMirror *const m = PlaceOf(level);
  CoterieRows *const   rows = level->rows;

  PetscFunctionBegin;
  *mirror = m;
  if (m->rows.host == rows) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(CoteriePhaseBegin("multilevel.upload"));
  PetscCall(CoterieDeviceRowsClose(&m->rows));
  PetscCall(CoterieDeviceRowsOpen(level->mirrors->device, rows, &m->rows));
  m->arrays = (CoterieLevelRows){rows->n, level->weightSize, m->rows.offset, m->rows.neighbor, NULL};
  PetscCall(CoterieArenaCopyBytes(&m->rows.arena, rows->offset[rows->n] * level->weightSize, level->weight,
                                  &m->arrays.weight));
  PetscCall(CoteriePhaseEnd("multilevel.upload"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieLevelForgetMirror(const CoterieLevel *level)
{
  CoterieMirror *const m = PlaceOf(level);

  return m->rows.host == level->rows ? CoterieDeviceRowsClose(&m->rows) : PETSC_SUCCESS;
}
