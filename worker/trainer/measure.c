#include "worker/trainer/measure.h"

#include "common/base/macros.h"
#include "common/job/convergence.h"
#include "worker/trainer/checkpoint.h"
#include "worker/trainer/errors.h"
#include "worker/trainer/linear_mse.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static const double LONG_PASS_SECONDS = 2;

int64_t measure_next_epoch(const PackRun *run, int64_t epoch) {
    return MIN(pack_run_keeps_best(run) ? epoch : curve_epoch_from(epoch), run->last_epoch);
}

Status record_divergence(PackRun *run, Member *member, int64_t step, const char *what, Error *error) {
    Hint message;
    snprintf(message.text, sizeof message.text,
             "%s not finite after %" PRId64 " steps; a lower learning_rate or scaled data may help", what,
             step);
    Outcome outcome;
    outcome_clear(&outcome);
    outcome.steps = step;
    outcome.device = run->device.text;
    outcome.message = message.text;
    outcome.ufm_mse = member_ufm_mse(run->workload, member);
    if (member->held_out.count > 0) // halving may yet ask how it stood at an earlier rung
        outcome.curve = member->curve;
    pack_run_retire(run, member);
    return recorder_finish(run->recorder, member->index, &member->job->job, JOB_DIVERGED, &outcome, NULL,
                           error);
}

// The engine's pass cannot be interrupted. With the work saved, a stop can end this trainer instead.
static Status prepare_for_pass(PackRun *run, Error *error) {
    if (run->steps_a_pass * run->step_seconds <= LONG_PASS_SECONDS)
        return STATUS_OK;
    TRY(checkpoint_save(run, error));
    recorder_send(run->recorder, (Message){NEWS_LONG_PASS, .amount = run->step});
    return STATUS_OK;
}

// Any first error counts, so that there always are weights to keep.
static void keep_best_weights(PackRun *run, int64_t epoch) {
    for (int i = 0; i < run->count; i++) {
        BestEpoch *best = &run->members[i].best;
        bool is_relative = run->members[i].settings.of[KEY_SCORE] == SCORE_RELATIVE;
        double validation =
            is_relative ? member_relative_error(run, i) : member_error(run, SPLIT_VALIDATION, i);
        run->improved[i] = !run->members[i].finished && (epoch == 0 || validation < best->error);
        if (!run->improved[i])
            continue;
        best->epoch = (int)epoch;
        best->error = fmin(validation, INFINITY);
        run->best_is_in_pack[i] = true;
    }
    pack_keep_weights(run->pack, run->improved);
}

static bool is_out_of_patience(const Member *member, int64_t epoch) {
    return member->best.weights && epoch - member->best.epoch >= setting_int(&member->settings, KEY_PATIENCE);
}

static bool has_settled(const PackRun *run, const Member *member, int64_t epoch) {
    if (member->settings.of[KEY_STOP] != STOP_CONVERGED || epoch != curve_epoch_from(epoch))
        return false;
    double epochs[MAX_CURVE_POINTS], errors[MAX_CURVE_POINTS];
    for (int i = 0; i < member->curve.count; i++) {
        epochs[i] = (double)member->curve.points[i].epoch;
        errors[i] = member->curve.points[i].mse[SPLIT_TRAIN];
    }
    TrainingCurve curve = {&member->settings,
                           (double)epoch,
                           (double)run->step,
                           spectrum_total_variance(&member->targets.spectrum),
                           epochs,
                           errors,
                           member->curve.count};
    return convergence_allows_stop(&curve);
}

static StopRule early_end(const PackRun *run, const Member *member, int64_t epoch) {
    if (epoch == run->spec.epochs)
        return STOP_NEVER;
    if (is_out_of_patience(member, epoch))
        return STOP_VALIDATION;
    return has_settled(run, member, epoch) ? STOP_CONVERGED : STOP_NEVER;
}

// The members of a pack agree in this.
static bool has_diagnostics(const PackRun *run) {
    return takes_diagnostics(&run->members[0].settings);
}

// Puts the best weights in the pack for good, as the member takes no more steps that count. Then measures
// those of their errors that the curve's last point has not.
static Status measure_kept_weights(PackRun *run, int position, int64_t epoch, Error *error) {
    const BestEpoch *best = &run->members[position].best;
    bool goes_back = best->weights && best->epoch != epoch;
    if (goes_back)
        TRY(pack_set_state(run->pack, position, best->weights, NULL, error));
    else if (has_diagnostics(run))
        return STATUS_OK;
    Split last = goes_back ? SPLIT_VALIDATION : SPLIT_TEST;
    TRY(evaluate_member(run, position, SPLIT_TRAIN, last, error));
    return restate_errors(run, position, SPLIT_TRAIN, last, error);
}

static void describe_outcome(const PackRun *run, int position, int64_t epoch, Outcome *outcome) {
    const Member *member = &run->members[position];
    outcome_clear(outcome);
    outcome->steps = run->step;
    outcome->seconds = member->seconds;
    outcome->device = run->device.text;
    outcome->ufm_mse = member_ufm_mse(run->workload, member);
    outcome->stopped_by = early_end(run, member, epoch);
    outcome->kept_epoch = member->best.weights ? member->best.epoch : (int)epoch;
    outcome->curve = member->curve;
    outcome->outputs = member->shape.outputs;
    for (Split split = 0; split < SPLIT_COUNT; split++)
        for (int output = 0; output < outcome->outputs; output++)
            outcome->mse_by_output[split][output] = output_error(run, split, position, output);
}

// The pack has the member's kept weights by now.
static Status complete(PackRun *run, int position, Arena *scratch, TrainingState *state, Outcome *outcome,
                       Error *error) {
    const Member *member = &run->members[position];
    if (has_diagnostics(run))
        TRY(member_measure_collapse(member, run->pack, position, state_kept_weights(state), outcome->nrc,
                                    error));
    TRY(member_linear_mse(run->workload, member, &outcome->linear_mse, error));
    state->encoder = member->encoder;
    state->is_last = member->job->job.lineage == member->job->job.id;
    state->validation_count = (size_t)member->held_out.count * member->shape.outputs;
    float *validation = ARENA_NEW(scratch, float, state->validation_count);
    if (!(state->validation = validation))
        return NO_MEMORY(error);
    TRY(predict_validation_rows(run, position, validation, error));
    if (!run->recorder->setup.save_models)
        return STATUS_OK;
    return recorder_note_storage(run->recorder, member_save_model(run->workload, member, *state, error));
}

// At a rung of halving the job stays pending, and the costly measures wait until it is done.
static Status finish_member(PackRun *run, int position, int64_t epoch, Error *error) {
    Member *member = &run->members[position];
    TrainingState state;
    Outcome outcome;
    TRY(checkpoint_fetch(run, position, &state, error));
    TRY(measure_kept_weights(run, position, epoch, error));
    describe_outcome(run, position, epoch, &outcome);
    bool is_done = epoch == run->spec.epochs || outcome.stopped_by != STOP_NEVER;
    Arena scratch = {0};
    Status status = is_done ? complete(run, position, &scratch, &state, &outcome, error) : STATUS_OK;
    if (status == STATUS_OK) {
        pack_run_retire(run, member);
        status = recorder_finish(run->recorder, member->index, &member->job->job,
                                 is_done ? JOB_DONE : JOB_PENDING, &outcome, &state, error);
    }
    arena_free(&scratch);
    return status;
}

// Measuring a large pack takes a while, so a stop is heeded between its members too.
static Status finish_members(PackRun *run, int64_t epoch, Error *error) {
    pack_run_charge_time(run);
    for (int i = 0; i < run->count && !run->recorder->stop_ordered; i++) {
        const Member *member = &run->members[i];
        if (member->finished || (epoch < run->last_epoch && early_end(run, member, epoch) == STOP_NEVER))
            continue;
        TRY(finish_member(run, i, epoch, error));
        TRY(recorder_attend(run->recorder, error));
    }
    return STATUS_OK;
}

static Status add_point(PackRun *run, int position, int64_t epoch, Error *error) {
    Member *member = &run->members[position];
    CurvePoint *point = &member->curve.points[member->curve.count++];
    point->epoch = epoch;
    point->relative = member_relative_error(run, position);
    Split first = has_diagnostics(run) ? SPLIT_TRAIN : SPLIT_VALIDATION;
    TRY(restate_errors(run, position, first, SPLIT_VALIDATION, error));
    for (Split split = 0; split < SPLIT_COUNT; split++)
        point->mse[split] = split >= first ? member_error(run, split, position) : NAN;
    if (isfinite(point->mse[first]))
        return STATUS_OK;
    const char *what =
        first == SPLIT_TRAIN ? "a weight or the training error was" : "a weight or the validation error was";
    return record_divergence(run, member, run->step, what, error);
}

// Every member's curve has a point at the same few epochs. One that runs out of patience between them gets a
// last point, from a pass of its own: a pass of the whole pack for each would cost the square of its size.
Status measure_epoch(PackRun *run, int64_t epoch, Error *error) {
    TRY(prepare_for_pass(run, error));
    TRY(evaluate_pack(run, SPLIT_VALIDATION, SPLIT_VALIDATION, error));
    if (pack_run_keeps_best(run))
        keep_best_weights(run, epoch);
    bool all_take_point = epoch == curve_epoch_from(epoch) || epoch == run->last_epoch;
    if (all_take_point && has_diagnostics(run))
        TRY(evaluate_pack(run, SPLIT_TRAIN, SPLIT_TEST, error));
    bool any_point = false;
    for (int i = 0; i < run->count; i++) {
        const Member *member = &run->members[i];
        if (member->finished || !(all_take_point || is_out_of_patience(member, epoch)))
            continue;
        if (!all_take_point && has_diagnostics(run))
            TRY(evaluate_member(run, i, SPLIT_TRAIN, SPLIT_TEST, error));
        TRY(add_point(run, i, epoch, error));
        any_point = true;
    }
    return any_point ? finish_members(run, epoch, error) : STATUS_OK;
}
