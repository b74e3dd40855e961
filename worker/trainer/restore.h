// The model of a finished job, whether or not its run saved models.
#ifndef UFM_WORKER_TRAINER_RESTORE_H
#define UFM_WORKER_TRAINER_RESTORE_H

#include "common/folder/journal.h"
#include "common/model/model.h"

// From its file in the journal's folder, or else from its final state. The model lives in the arena and the
// manifest.
Status model_restore(const Manifest *manifest, const Journal *journal, uint64_t id, Arena *arena,
                     Model *model, Error *error);

#endif
