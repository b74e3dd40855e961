#include "worker/trainer/checkpoint.h"

#include "common/base/clock.h"

// A pack that has grown since is another pack, and is timed anew. checkpoint_load deals with an unreadable
// state.
void checkpoint_recall_choice(PackRun *run) {
    const Member *first = &run->members[0];
    TrainingState state = member_state(first, run->step, run->weights, run->slots);
    bool lost;
    Error ignored;
    if (state_load(run->workload->folder, first->job->start, &state, &lost, &ignored) != STATUS_OK ||
        state.choice.members < run->count)
        return;
    run->choice = state.choice;
    run->spec.path = run->choice.path;
}

// Keeps the points that this job would have measured before `step`, had it run from the start.
static void adopt_curve(const PackRun *run, const Curve *saved, Curve *curve) {
    for (const CurvePoint *point = saved->points; point < saved->points + saved->count; point++)
        if (point->epoch == curve_epoch_from(point->epoch) &&
            point->epoch * steps_per_epoch(&run->spec) < run->step)
            curve->points[curve->count++] = *point;
}

Status checkpoint_load(PackRun *run, int position, Error *error) {
    Member *member = &run->members[position];
    TrainingState state = member_state(member, run->step, run->weights, run->slots);
    if (!member->job->start.file) {
        TRY(recorder_note_storage(run->recorder,
                                  member_initial_weights(run->workload, member, state.weights, error)));
        return pack_set_state(run->pack, position, state.weights, NULL, error);
    }
    bool lost;
    state.arena = member->job->model_only ? &run->arena : NULL;
    Status loaded = state_load(run->workload->folder, member->job->start, &state, &lost, error);
    if (!lost)
        TRY(recorder_note_storage(run->recorder, loaded));
    member->best = state.best;
    if (lost) {
        recorder_send(run->recorder, (Message){NEWS_STATE_LOST, .job = member->index, .text = error->text});
        pack_run_retire(run, member);
    } else if (member->job->model_only) {
        TRY(recorder_note_storage(run->recorder, member_save_model(run->workload, member, state, error)));
        recorder_send(run->recorder, (Message){NEWS_MODEL_SAVED, .job = member->index});
        pack_run_retire(run, member);
    } else {
        member->seconds = state.seconds;
        adopt_curve(run, &state.curve, &member->curve);
    }
    return pack_set_state(run->pack, position, state.weights, state.slots, error);
}

Status checkpoint_fetch(PackRun *run, int position, TrainingState *state, Error *error) {
    pack_run_send_progress(run);
    if (run->best_is_in_pack[position])
        TRY(pack_get_kept_weights(run->pack, position, run->members[position].best.weights, error));
    run->best_is_in_pack[position] = false;
    *state = member_state(&run->members[position], run->step, run->weights, run->slots);
    state->choice = run->choice;
    return pack_get_state(run->pack, position, state->weights, state->slots, error);
}

Status checkpoint_save(PackRun *run, Error *error) {
    pack_run_charge_time(run);
    for (int i = 0; i < run->count && run->step > run->saved_step; i++) {
        const Member *member = &run->members[i];
        TrainingState state;
        if (member->finished)
            continue;
        TRY(checkpoint_fetch(run, i, &state, error));
        TRY(recorder_checkpoint(run->recorder, member->index, &member->job->job, &state, error));
    }
    TRY(recorder_flush(run->recorder, error));
    run->saved_step = run->step;
    run->saved_at = clock_now();
    return STATUS_OK;
}
