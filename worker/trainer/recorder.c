#include "worker/trainer/recorder.h"

#include "common/base/clock.h"

static const double LONGEST_HOLD = 0.2;

void recorder_start(Recorder *recorder, Channel *channel, TrainerSetup setup) {
    *recorder = (Recorder){channel, setup, .finals = {setup.folder, .final = true},
                           .checkpoint = {setup.folder, .final = false}};
}

void recorder_send(Recorder *recorder, Message message) {
    message_put(&recorder->channel->outbox, message);
    channel_flush(recorder->channel);
}

Status recorder_note_storage(Recorder *recorder, Status status) {
    recorder->storage_failed |= status != STATUS_OK && status != STATUS_NO_MEMORY;
    return status;
}

static Status hold(Recorder *recorder, int index, const Event *event, Error *error) {
    if (recorder->held.size == 0)
        recorder->held_since = clock_now();
    Buffer body = {0};
    event_encode(event, &body);
    message_put(&recorder->held, (Message){NEWS_EVENT, .job = index, .body = buffer_reader(&body)});
    buffer_free(&body);
    return recorder->held.failed ? NO_MEMORY(error) : STATUS_OK;
}

Status recorder_finish(Recorder *recorder, int index, const Job *job, JobStatus status,
                       const Outcome *outcome, const TrainingState *state, Error *error) {
    Event event = {EVENT_FINISHED, job->id, job->lineage, NUMERICS_REVISION, .status = status};
    StateWriter *writer = status == JOB_PENDING ? &recorder->checkpoint : &recorder->finals;
    if (state && (status == JOB_PENDING || recorder->setup.keep_state))
        TRY(recorder_note_storage(recorder, state_append(writer, state, &event.state, error)));
    Buffer encoded = {0};
    outcome_encode(outcome, &encoded);
    event.outcome = buffer_reader(&encoded);
    Status held = hold(recorder, index, &event, error);
    buffer_free(&encoded);
    return held;
}

Status recorder_checkpoint(Recorder *recorder, int index, const Job *job, const TrainingState *state,
                           Error *error) {
    Event event = {EVENT_CHECKPOINT, job->id, job->lineage, NUMERICS_REVISION, .status = JOB_PENDING};
    TRY(recorder_note_storage(recorder, state_append(&recorder->checkpoint, state, &event.state, error)));
    return hold(recorder, index, &event, error);
}

Status recorder_flush(Recorder *recorder, Error *error) {
    TRY(recorder_note_storage(recorder, state_writer_sync(&recorder->finals, error)));
    TRY(recorder_note_storage(recorder, state_writer_sync(&recorder->checkpoint, error)));
    state_writer_close(&recorder->checkpoint);
    buffer_put(&recorder->channel->outbox, recorder->held.bytes, recorder->held.size);
    buffer_truncate(&recorder->held, 0);
    channel_flush(recorder->channel);
    return STATUS_OK;
}

Status recorder_attend(Recorder *recorder, Error *error) {
    channel_transfer(recorder->channel);
    for (Message order; channel_take(recorder->channel, &order);) {
        recorder->stop_ordered |= order.kind == ORDER_STOP;
        if (order.kind == ORDER_THREADS)
            recorder->threads_ordered = (int)MIN(order.amount, MAX_THREADS);
    }
    recorder->stop_ordered |= recorder->channel->closed;
    bool due = recorder->held.size > 0 && clock_now() - recorder->held_since >= LONGEST_HOLD;
    return due ? recorder_flush(recorder, error) : STATUS_OK;
}

void recorder_end(Recorder *recorder) {
    state_writer_close(&recorder->finals);
    state_writer_close(&recorder->checkpoint);
    buffer_free(&recorder->held);
}
