// Members' states on their way between the output folder and the pack.
#ifndef UFM_WORKER_TRAINER_CHECKPOINT_H
#define UFM_WORKER_TRAINER_CHECKPOINT_H

#include "worker/trainer/pack_run.h"

// Before the pack is made: asks for the path that it had before.
void checkpoint_recall_choice(PackRun *run);

// Gives a member its saved state or its first weights. One whose state is lost, or that only lacked its
// model, is retired.
Status checkpoint_load(PackRun *run, int position, Error *error);

// The state lies in the run's own arrays, until the next call. Only this brings the member's best weights
// up to date.
Status checkpoint_fetch(PackRun *run, int position, TrainingState *state, Error *error);

// Of all unfinished members.
Status checkpoint_save(PackRun *run, Error *error);

#endif
