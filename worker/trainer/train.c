// Training goes in slices of about a tenth of a second, between which orders and checkpoints are seen to.
// The engine's bits do not depend on the slicing, and all else happens at fixed epochs, so neither do the
// results.
#include "worker/trainer/train.h"

#include "common/base/clock.h"
#include "common/base/macros.h"
#include "worker/trainer/checkpoint.h"
#include "worker/trainer/measure.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const double SLICE_SECONDS = 0.1;

enum { STEPS_WORTH_A_NEW_PACK = 10000 };

Hint device_label(const Device *device) {
    const DeviceInfo *info = device_info(device);
    Hint label;
    bool gpu = info->kind == DEVICE_CUDA;
    snprintf(label.text, sizeof label.text, "%s (%s)", gpu ? "cuda" : "cpu",
             gpu ? info->name : info->kernels);
    return label;
}

static Status train_slice(PackRun *run, int64_t last_step, Error *error) {
    int64_t steps = MIN(run->slice, last_step - run->step);
    double start = clock_now(), aim = fmin(SLICE_SECONDS, run->recorder->setup.checkpoint_every / 2);
    TRY(pack_train(run->pack, run->step, steps, run->diverged_at, error));
    run->step += steps;
    run->step_seconds = (clock_now() - start) / (double)steps;
    lent_cores_observe(&run->lent_cores, steps, run->step_seconds * (double)steps);
    run->slice = 1 + (int64_t)fmin(aim / run->step_seconds, 4.0 * (double)MAX(steps, run->slice / 4));
    for (int i = 0; i < run->count; i++)
        if (!run->members[i].finished && run->diverged_at[i] != NOT_DIVERGED)
            TRY(record_divergence(run, &run->members[i], run->diverged_at[i], "the loss was", error));
    return STATUS_OK;
}

// A GPU goes on computing members that have ended. Handed back, the rest come again in a smaller pack.
static bool has_thinned_out(const PackRun *run) {
    return 2 * run->unfinished <= run->count &&
           run->last_epoch * steps_per_epoch(&run->spec) - run->step >= STEPS_WORTH_A_NEW_PACK;
}

// Lent cores are only an offer: where the system refuses the threads, the pack goes on with one.
static void take_lent_cores(PackRun *run) {
    lent_cores_offer(&run->lent_cores, run->recorder->threads_ordered);
    if (run->threads == run->lent_cores.wanted)
        return;
    run->threads = run->lent_cores.wanted;
    Error ignored;
    pack_set_threads(run->pack, run->threads, &ignored);
}

static Status train_to_the_end(PackRun *run, Error *error) {
    int64_t batches = steps_per_epoch(&run->spec),
            epoch = measure_next_epoch(run, (run->step + batches - 1) / batches);
    run->slice = 1 + (int64_t)(SLICE_SECONDS / run->step_seconds);
    while (run->unfinished > 0) {
        take_lent_cores(run);
        if (run->step < epoch * batches) {
            TRY(train_slice(run, epoch * batches, error));
        } else {
            TRY(measure_epoch(run, epoch, error));
            epoch = measure_next_epoch(run, epoch + 1);
        }
        if (run->unfinished == 0)
            break;
        pack_run_send_progress(run);
        TRY(recorder_attend(run->recorder, error));
        if (run->recorder->stop_ordered || has_thinned_out(run))
            return checkpoint_save(run, error);
        if (clock_now() - run->saved_at >= run->recorder->setup.checkpoint_every)
            TRY(checkpoint_save(run, error));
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

// Creates no pack if `together` comes out as fewer than the members.
static Status create_pack(PackRun *run, Device *device, int *together, Error *error) {
    const DeviceInfo *info = device_info(device);
    size_t told = strlen(info->warning);
    if (info->kind == DEVICE_CUDA && run->members[0].job->start.file)
        checkpoint_recall_choice(run);
    TRY(pack_fastest_size(device, &run->spec, together, error));
    Status status = *together < run->count ? STATUS_OK : pack_create(device, &run->spec, &run->pack, error);
    if (run->pack && pack_run_keeps_best(run))
        status = pack_make_room_to_keep(run->pack, error);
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
    Status status = pack_run_prepare(&run, first, count, error);
    if (status == STATUS_OK)
        status = create_pack(&run, device, &together, error);
    bool too_large = status == STATUS_NO_MEMORY;
    for (int i = 0; run.pack && i < count && status == STATUS_OK; i++) {
        status = checkpoint_load(&run, i, error);
        pack_run_send_progress(&run);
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
