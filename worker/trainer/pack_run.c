// Training goes in slices of about a tenth of a second, between which orders and checkpoints are seen to.
// The engine's bits do not depend on the slicing, and all else happens at fixed epochs, so neither do the
// results.
#include "worker/trainer/pack_run.h"

#include "common/base/clock.h"
#include "common/base/macros.h"
#include "common/job/cost.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static const double SLICE_SECONDS = 0.1, PROGRESS_SECONDS = 0.25, FIRST_SLICE_WORK = 1e9;
static const double LONG_PASS_SECONDS = 2;

typedef struct {
    const Workload *workload;
    Recorder *recorder;
    Hint device;
    Arena arena;
    Member *members;
    int count, unfinished;
    PackSpec spec;
    Pack *pack;
    PackChoice choice;
    float *weights, *velocity; // one member's, on their way in or out
    int64_t *diverged_at;
    double *errors[DATA_SPLITS]; // [count][targets], from the last measurement
    int64_t step, saved_step, slice;
    double charged_until, saved_at, reported_at;
    double step_seconds, steps_a_pass; // a pass over all rows costs as much as that many steps
} PackRun;

Hint device_label(const Device *device) {
    const DeviceInfo *info = device_info(device);
    Hint label;
    bool gpu = info->kind == DEVICE_CUDA;
    snprintf(label.text, sizeof label.text, "%s (%s)", gpu ? "cuda" : "cpu",
             gpu ? info->name : info->kernels);
    return label;
}

static Status prepare_members(PackRun *run, int first, int count, Error *error) {
    const Workload *workload = run->workload;
    const PackOrder *pack_order = workload->pack_order;
    const Job *job = &pack_order->jobs[first].job;
    MemberSpec *specs = ARENA_NEW(&run->arena, MemberSpec, count);
    run->members = ARENA_NEW(&run->arena, Member, count);
    if (!specs || !run->members)
        return NO_MEMORY(error);
    for (int i = 0; i < count; i++) {
        TRY(member_prepare(workload, first + i, run->members, i, &run->arena, &run->members[i], error));
        specs[i] = run->members[i].spec;
    }
    run->count = run->unfinished = count;
    run->step = run->saved_step = pack_order->jobs[first].start.step;
    run->spec =
        (PackSpec){.architecture = pack_order->architecture,
                   .input_count = workload->samples->input_count,
                   .rows = {pack_order->dataset.rows[SPLIT_TRAIN], pack_order->dataset.rows[SPLIT_TEST]},
                   .batch_size = job_batch_size(job, &pack_order->dataset),
                   .epochs = setting_int(&job->settings, KEY_EPOCHS),
                   .precision = setting_int(&job->settings, KEY_PRECISION),
                   .member_count = count,
                   .members = specs,
                   .images = workload->images};

    JobCost cost = job_cost(job, pack_job_context(pack_order, &pack_order->jobs[first]));
    run->slice = 1 + (int64_t)(FIRST_SLICE_WORK / (cost.step * count));
    run->step_seconds = SLICE_SECONDS * cost.step * count / FIRST_SLICE_WORK;
    run->steps_a_pass = cost.evaluation / cost.step;
    run->weights = ARENA_NEW(&run->arena, float, cost.parameters);
    run->velocity = ARENA_NEW(&run->arena, float, cost.parameters);
    run->diverged_at = ARENA_NEW(&run->arena, int64_t, count);
    for (Split split = 0; split < DATA_SPLITS; split++)
        run->errors[split] = ARENA_NEW(&run->arena, double, count * workload->samples->target_count);
    bool complete = run->weights && run->velocity && run->diverged_at && run->errors[SPLIT_TRAIN] &&
                    run->errors[SPLIT_TEST];
    return complete ? STATUS_OK : NO_MEMORY(error);
}

static void retire(PackRun *run, Member *member) {
    member->finished = true;
    run->unfinished--;
}

// Keeps the points that this job would have measured before `step`, had it run from the start.
static void adopt_curve(const PackRun *run, const Curve *saved, Curve *curve) {
    for (const CurvePoint *point = saved->points; point < saved->points + saved->count; point++)
        if (point->epoch == curve_epoch_from(point->epoch) &&
            point->epoch * steps_per_epoch(&run->spec) < run->step)
            curve->points[curve->count++] = *point;
}

static Status load_member(PackRun *run, int position, Error *error) {
    Member *member = &run->members[position];
    TrainingState state = member_state(member, run->step, run->weights, run->velocity);
    if (!member->job->start.file) {
        TRY(recorder_note_storage(run->recorder,
                                  member_initial_weights(run->workload, member, state.weights, error)));
        return pack_set_state(run->pack, position, state.weights, NULL, error);
    }
    bool lost;
    Status loaded = state_load(run->workload->folder, member->job->start, &state, &lost, error);
    if (!lost)
        TRY(recorder_note_storage(run->recorder, loaded));
    if (lost) {
        recorder_send(run->recorder, (Message){NEWS_STATE_LOST, .job = member->index, .text = error->text});
        retire(run, member);
    } else if (member->job->model_only) {
        TRY(recorder_note_storage(run->recorder,
                                  member_save_model(run->workload, member, state.weights, error)));
        recorder_send(run->recorder, (Message){NEWS_MODEL_SAVED, .job = member->index});
        retire(run, member);
    } else {
        member->seconds = state.seconds;
        adopt_curve(run, &state.curve, &member->curve);
    }
    return pack_set_state(run->pack, position, state.weights, state.velocity, error);
}

static void charge_time(PackRun *run) {
    double now = clock_now();
    for (int i = 0; i < run->count; i++)
        run->members[i].seconds += (now - run->charged_until) / run->count;
    run->charged_until = now;
}

// Also tells the coordinator that this trainer is alive.
static void send_progress(PackRun *run) {
    if (clock_now() - run->reported_at < PROGRESS_SECONDS)
        return;
    recorder_send(run->recorder, (Message){NEWS_PROGRESS, .amount = run->step});
    run->reported_at = clock_now();
}

static Status record_divergence(PackRun *run, Member *member, int64_t step, const char *what, Error *error) {
    Hint message;
    snprintf(message.text, sizeof message.text,
             "%s not finite after %" PRId64 " steps; a lower learning_rate or scaled data may help", what,
             step);
    Outcome outcome;
    outcome_clear(&outcome);
    outcome.steps = step;
    outcome.device = run->device.text;
    outcome.message = message.text;
    outcome.ufm_mse = member_ufm_mse(member);
    retire(run, member);
    return recorder_finish(run->recorder, member->index, &member->job->job, JOB_DIVERGED, &outcome, NULL,
                           error);
}

static Status fetch_state(PackRun *run, int position, TrainingState *state, Error *error) {
    send_progress(run);
    *state = member_state(&run->members[position], run->step, run->weights, run->velocity);
    state->choice = run->choice;
    return pack_get_state(run->pack, position, state->weights, state->velocity, error);
}

static Status save_checkpoint(PackRun *run, Error *error) {
    charge_time(run);
    for (int i = 0; i < run->count && run->step > run->saved_step; i++) {
        const Member *member = &run->members[i];
        TrainingState state;
        if (member->finished)
            continue;
        TRY(fetch_state(run, i, &state, error));
        TRY(recorder_checkpoint(run->recorder, member->index, &member->job->job, &state, error));
    }
    TRY(recorder_flush(run->recorder, error));
    run->saved_step = run->step;
    run->saved_at = clock_now();
    return STATUS_OK;
}

static Status train_slice(PackRun *run, int64_t last_step, Error *error) {
    int64_t steps = MIN(run->slice, last_step - run->step);
    double start = clock_now(), aim = fmin(SLICE_SECONDS, run->recorder->setup.checkpoint_every / 2);
    TRY(pack_train(run->pack, run->step, steps, run->diverged_at, error));
    run->step += steps;
    run->step_seconds = (clock_now() - start) / (double)steps;
    run->slice = 1 + (int64_t)fmin(aim / run->step_seconds, 4.0 * (double)MAX(steps, run->slice / 4));
    for (int i = 0; i < run->count; i++)
        if (!run->members[i].finished && run->diverged_at[i] != NOT_DIVERGED)
            TRY(record_divergence(run, &run->members[i], run->diverged_at[i], "the loss was", error));
    return STATUS_OK;
}

static const double *member_errors(const PackRun *run, Split split, int position) {
    return run->errors[split] + position * run->workload->samples->target_count;
}

static double mean_over_rows(const PackRun *run, Split split, double sum) {
    return run->spec.rows[split] ? sum / run->spec.rows[split] : NAN;
}

// The engine's pass cannot be interrupted. With the work saved, a stop can end this trainer instead.
static Status prepare_for_long_pass(PackRun *run, Error *error) {
    TRY(save_checkpoint(run, error));
    recorder_send(run->recorder, (Message){NEWS_LONG_PASS, .amount = run->step});
    return STATUS_OK;
}

static Status measure(PackRun *run, int64_t epoch, Error *error) {
    if (run->steps_a_pass * run->step_seconds > LONG_PASS_SECONDS)
        TRY(prepare_for_long_pass(run, error));
    for (Split split = 0; split < DATA_SPLITS && run->spec.rows[split] > 0; split++)
        TRY(pack_evaluate(run->pack, split, run->workload->samples->target_count, run->errors[split], error));
    for (int i = 0; i < run->count; i++) {
        Member *member = &run->members[i];
        if (member->finished)
            continue;
        CurvePoint point = {.epoch = epoch};
        for (Split split = 0; split < DATA_SPLITS; split++)
            for (int output = 0; output < member->shape.outputs; output++)
                point.mse[split] += mean_over_rows(run, split, member_errors(run, split, i)[output]);
        member->curve.points[member->curve.count++] = point;
        if (!isfinite(point.mse[SPLIT_TRAIN]))
            TRY(record_divergence(run, member, run->step, "a weight or the training error was", error));
    }
    return STATUS_OK;
}

static Status finish_member(PackRun *run, int position, Error *error) {
    Member *member = &run->members[position];
    TrainingState state;
    TRY(fetch_state(run, position, &state, error));
    Outcome outcome;
    outcome_clear(&outcome);
    outcome.steps = run->step;
    outcome.seconds = member->seconds;
    outcome.device = run->device.text;
    outcome.ufm_mse = member_ufm_mse(member);
    outcome.curve = member->curve;
    outcome.outputs = member->shape.outputs;
    for (Split split = 0; split < DATA_SPLITS; split++)
        for (int output = 0; output < outcome.outputs; output++)
            outcome.mse_by_output[split][output] =
                mean_over_rows(run, split, member_errors(run, split, position)[output]);
    TRY(member_measure_collapse(run->workload, member, run->pack, position, state.weights, outcome.nrc,
                                error));
    if (run->recorder->setup.save_models)
        TRY(recorder_note_storage(run->recorder,
                                  member_save_model(run->workload, member, state.weights, error)));
    retire(run, member);
    return recorder_finish(run->recorder, member->index, &member->job->job, JOB_DONE, &outcome, &state,
                           error);
}

// Measuring a large pack takes a while, so a stop is heeded between its members too.
static Status finish_members(PackRun *run, Error *error) {
    charge_time(run);
    for (int i = 0; i < run->count; i++) {
        if (run->members[i].finished)
            continue;
        if (run->recorder->stop_ordered)
            return save_checkpoint(run, error);
        TRY(finish_member(run, i, error));
        TRY(recorder_attend(run->recorder, error));
    }
    return STATUS_OK;
}

static Status train_to_the_end(PackRun *run, Error *error) {
    int64_t batches = steps_per_epoch(&run->spec),
            epoch = curve_epoch_from((run->step + batches - 1) / batches);
    while (run->unfinished > 0) {
        epoch = MIN(epoch, run->spec.epochs);
        if (run->step < epoch * batches) {
            TRY(train_slice(run, epoch * batches, error));
        } else {
            TRY(measure(run, epoch, error));
            if (epoch == run->spec.epochs)
                return finish_members(run, error);
            epoch = curve_epoch_from(epoch + 1);
        }
        send_progress(run);
        TRY(recorder_attend(run->recorder, error));
        if (run->recorder->stop_ordered)
            return save_checkpoint(run, error);
        if (clock_now() - run->saved_at >= run->recorder->setup.checkpoint_every)
            TRY(save_checkpoint(run, error));
    }
    return STATUS_OK;
}

static Status record_too_large(const Workload *workload, int index, const PackRun *run, Error *error) {
    error_add_context(error, "the network does not fit on its device");
    Error reason = *error;
    Outcome outcome;
    outcome_clear(&outcome);
    outcome.device = run->device.text;
    outcome.message = reason.text;
    return recorder_finish(run->recorder, index, &workload->pack_order->jobs[index].job, JOB_FAILED, &outcome,
                           NULL, error);
}

// A pack that has grown since is another pack, and is timed anew. load_member deals with an unreadable state.
static void recall_choice(PackRun *run) {
    const Member *first = &run->members[0];
    TrainingState state = member_state(first, run->step, run->weights, run->velocity);
    bool lost;
    Error ignored;
    if (state_load(run->workload->folder, first->job->start, &state, &lost, &ignored) != STATUS_OK ||
        state.choice.members < run->count)
        return;
    run->choice = state.choice;
    run->spec.path = run->choice.path;
}

// Creates no pack if `together` comes out as fewer than the members.
static Status create_pack(PackRun *run, Device *device, int *together, Error *error) {
    const DeviceInfo *info = device_info(device);
    size_t told = strlen(info->warning);
    if (info->kind == DEVICE_CUDA && run->members[0].job->start.file)
        recall_choice(run);
    TRY(pack_fastest_size(device, &run->spec, together, error));
    Status status = *together < run->count ? STATUS_OK : pack_create(device, &run->spec, &run->pack, error);
    if (strlen(info->warning) > told)
        recorder_send(run->recorder, (Message){NEWS_NOTICE, .text = info->warning});
    if (run->pack && info->kind == DEVICE_CUDA) {
        snprintf(run->choice.path, sizeof run->choice.path, "%s", pack_path(run->pack));
        run->choice.members = run->count;
    }
    return status;
}

Status train_pack(const Workload *workload, int first, int count, Device *device, Recorder *recorder,
                  Error *error) {
    double now = clock_now();
    PackRun run = {workload,        recorder,          device_label(device), .charged_until = now,
                   .saved_at = now, .reported_at = now};
    recorder_send(recorder, (Message){NEWS_BEGIN, .job = first, .job_count = count});
    int together = count;
    Status status = prepare_members(&run, first, count, error);
    if (status == STATUS_OK)
        status = create_pack(&run, device, &together, error);
    bool too_large = status == STATUS_NO_MEMORY;
    for (int i = 0; run.pack && i < count && status == STATUS_OK; i++) {
        status = load_member(&run, i, error);
        send_progress(&run);
    }
    if (run.pack && status == STATUS_OK)
        status = train_to_the_end(&run, error);
    pack_destroy(run.pack);
    arena_free(&run.arena);
    if (too_large && count == 1)
        return record_too_large(workload, first, &run, error);
    if (too_large) {
        together = count / 2;
        error_write(error, "a pack of %d does not fit in memory, and is trained in halves", count);
        recorder_send(recorder, (Message){NEWS_NOTICE, .text = error->text});
    }
    if (together == count)
        return status;
    TRY(train_pack(workload, first, together, device, recorder, error));
    return recorder->stop_ordered
               ? STATUS_OK
               : train_pack(workload, first + together, count - together, device, recorder, error);
}
