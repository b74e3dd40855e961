#include "worker/trainer/pack_run.h"

#include "common/base/clock.h"
#include "common/job/cost.h"

#include <math.h>

static const double PROGRESS_SECONDS = 0.25, GUESSED_WORK_A_SECOND = 1e10;

static PackSpec pack_spec(const Workload *workload, const Member *first, const MemberSpec *members,
                          int count) {
    const DatasetInfo *dataset = &workload->pack_order->dataset;
    const Samples *samples = &first->samples;
    return (PackSpec){
        .architecture = first->shape.architecture,
        .input_count = first->shape.inputs,
        .embedded = first->shape.embedded,
        .rows = {samples->rows[SPLIT_TRAIN], samples->rows[SPLIT_TEST], samples->rows[SPLIT_VALIDATION]},
        .batch_size = setting_int(&first->settings, KEY_BATCH_SIZE),
        .epochs = setting_int(&first->settings, KEY_EPOCHS),
        .precision = setting_int(&first->settings, KEY_PRECISION),
        .activation = setting_int(&first->settings, KEY_ACTIVATION),
        .optimizer = setting_int(&first->settings, KEY_OPTIMIZER),
        .member_count = count,
        .members = members,
        .images = {{samples->pixels[SPLIT_TRAIN], samples->pixels[SPLIT_TEST]},
                   dataset->images.stored,
                   dataset->images.resized,
                   first->held_out}};
}

Status pack_run_prepare(PackRun *run, int first, int count, Error *error) {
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
    run->spec = pack_spec(workload, &run->members[0], specs, count);
    run->last_epoch = pack_order->pause_epoch ? pack_order->pause_epoch : run->spec.epochs;

    JobCost cost = job_cost(job, pack_job_context(pack_order, &pack_order->jobs[first]));
    run->step_seconds = cost.step * count / GUESSED_WORK_A_SECOND;
    run->steps_a_pass = cost.evaluation / cost.step;
    run->weights = ARENA_NEW(&run->arena, float, cost.parameters);
    run->slots = ARENA_NEW(&run->arena, float, cost.parameters *pack_slots(&run->spec));
    run->diverged_at = ARENA_NEW(&run->arena, int64_t, count);
    run->improved = ARENA_NEW(&run->arena, bool, count);
    run->best_is_in_pack = ARENA_NEW(&run->arena, bool, count);
    run->last_errors = ARENA_NEW(&run->arena, double, SPLIT_COUNT *count);
    for (Split split = 0; split < SPLIT_COUNT; split++)
        run->errors[split] = ARENA_NEW(&run->arena, double, count * workload->samples->target_count);
    bool complete = run->weights && run->slots && run->diverged_at && run->improved && run->best_is_in_pack &&
                    run->last_errors && run->errors[SPLIT_TRAIN] && run->errors[SPLIT_TEST] &&
                    run->errors[SPLIT_VALIDATION];
    return complete ? STATUS_OK : NO_MEMORY(error);
}

bool pack_run_keeps_best(const PackRun *run) {
    return run->members[0].best.weights;
}

void pack_run_retire(PackRun *run, Member *member) {
    member->finished = true;
    run->unfinished--;
}

void pack_run_charge_time(PackRun *run) {
    double now = clock_now();
    for (int i = 0; i < run->count; i++)
        run->members[i].seconds += (now - run->charged_until) / run->count;
    run->charged_until = now;
}

void pack_run_send_progress(PackRun *run) {
    if (clock_now() - run->reported_at < PROGRESS_SECONDS)
        return;
    for (int i = 0; i < run->count; i++) {
        const Curve *curve = &run->members[i].curve;
        for (Split split = 0; split < SPLIT_COUNT; split++)
            run->last_errors[i * SPLIT_COUNT + split] =
                curve->count ? curve->points[curve->count - 1].mse[split] : NAN;
    }
    Reader errors = {(const char *)run->last_errors, sizeof(double) * SPLIT_COUNT * run->count, false};
    recorder_send(run->recorder, (Message){NEWS_PROGRESS, .amount = run->step, .body = errors});
    run->reported_at = clock_now();
}
