// A trainer's way of sending news. An event that refers to a saved state is held back until that state is
// synced, and events are sent in batches, so that many short jobs share one sync.
#ifndef UFM_WORKER_TRAINER_RECORDER_H
#define UFM_WORKER_TRAINER_RECORDER_H

#include "common/folder/event.h"
#include "common/message/channel.h"
#include "common/message/orders.h"

typedef struct {
    Channel *channel;
    TrainerSetup setup;
    StateWriter finals, checkpoint;
    Buffer held;
    double held_since;
    int threads_ordered; // for the rest of the order; 0 if none were
    bool stop_ordered;   // or the rank is gone
    bool storage_failed; // then the fault is not the job's, and no other trainer would do better
} Recorder;

void recorder_start(Recorder *recorder, Channel *channel, TrainerSetup setup);

// Sends at once.
void recorder_send(Recorder *recorder, Message message);

// Passes a status through, and remembers a failure as the storage's.
Status recorder_note_storage(Recorder *recorder, Status status);

// `index` is the job's place in the order. `state` may be NULL. A job that waits at a rung is JOB_PENDING.
Status recorder_finish(Recorder *recorder, int index, const Job *job, JobStatus status,
                       const Outcome *outcome, const TrainingState *state, Error *error);

// The states added between two flushes share a file.
Status recorder_checkpoint(Recorder *recorder, int index, const Job *job, const TrainingState *state,
                           Error *error);

Status recorder_flush(Recorder *recorder, Error *error);

// Call often: flushes what has waited long enough, and looks for orders.
Status recorder_attend(Recorder *recorder, Error *error);
void recorder_end(Recorder *recorder);

#endif
