#include "worker/trainer/trainer.h"

#include "common/folder/snapshot.h"
#include "worker/trainer/timing.h"
#include "worker/trainer/train.h"

#include <signal.h>
#include <sys/prctl.h>

typedef struct {
    Channel channel;
    Recorder recorder;
    Arena setup_arena;
    Device *device;
    Snapshot snapshot; // of the last order's dataset, which the next one often shares
    FoldMemory folds;  // of that dataset
} Trainer;

static bool next_order(Channel *channel, Message *order) {
    while (!channel_take(channel, order)) {
        if (channel->closed)
            return false;
        channel_wait(channel);
    }
    return true;
}

static void tell_of_readiness(Trainer *trainer) {
    const DeviceInfo *info = device_info(trainer->device);
    recorder_send(&trainer->recorder,
                  (Message){NEWS_READY, .job_count = info->multiprocessors, .amount = (int64_t)info->memory,
                            .text = device_label(trainer->device).text});
}

static Status start(Trainer *trainer, Reader order, DeviceKind kind, int index, Error *error) {
    TrainerSetup setup;
    TRY(setup_decode(order, &trainer->setup_arena, &setup, error));
    recorder_start(&trainer->recorder, &trainer->channel, setup);
    TRY(device_open(setup.on_cpu ? DEVICE_CPU : kind, index, &trainer->device, error));
    TRY(device_self_test(trainer->device, error));
    device_set_threads(trainer->device, setup.threads);
    const DeviceInfo *info = device_info(trainer->device);
    if (info->warning[0])
        recorder_send(&trainer->recorder, (Message){NEWS_NOTICE, .text = info->warning});
    tell_of_readiness(trainer);
    return STATUS_OK;
}

// A search starts its trainers again for each turn. Between turns, their files of states may have been
// removed.
static void start_again(Trainer *trainer) {
    state_writer_close(&trainer->recorder.finals);
    tell_of_readiness(trainer);
}

static Status train_order(Trainer *trainer, Reader order, Arena *arena, Error *error) {
    Recorder *recorder = &trainer->recorder;
    PackOrder pack_order;
    TRY(pack_order_decode(order, arena, &pack_order, error));
    if (trainer->snapshot.digest != pack_order.dataset.digest) {
        snapshot_close(&trainer->snapshot);
        fold_memory_forget(&trainer->folds);
        TRY(recorder_note_storage(
            recorder, snapshot_open(recorder->setup.folder, &pack_order.dataset, &trainer->snapshot, error)));
    }
    Workload workload = {&pack_order, recorder->setup.folder, &trainer->snapshot.samples, &trainer->folds};

    // A core takes one network at a time, which then stays in its cache.
    int together = device_info(trainer->device)->kind == DEVICE_CPU ? 1 : pack_order.job_count;
    recorder->stop_ordered = false;
    recorder->threads_ordered = 0;
    for (int first = 0; first < pack_order.job_count && !recorder->stop_ordered; first += together) {
        TRY(train_pack(&workload, first, together, trainer->device, recorder, error));
        TRY(recorder_attend(recorder, error));
    }
    TRY(recorder_flush(recorder, error));
    recorder_send(recorder, (Message){.kind = NEWS_IDLE});
    return STATUS_OK;
}

static Status time_order(Trainer *trainer, Reader order, Error *error) {
    Timing timing;
    read_into(&order, &timing, sizeof timing);
    if (order.failed)
        return FAIL(error, "an order was not understood");
    double seconds;
    TRY(timing_take(&timing, trainer->device, &seconds, error));
    Reader answer = {(const char *)&seconds, sizeof seconds, false};
    recorder_send(&trainer->recorder, (Message){NEWS_TIMED, .body = answer});
    return STATUS_OK;
}

static Status obey_orders(Trainer *trainer, DeviceKind kind, int index, Error *error) {
    for (Message order; next_order(&trainer->channel, &order);) {
        if (order.kind == ORDER_START && !trainer->device) {
            TRY(start(trainer, order.body, kind, index, error));
        } else if (order.kind == ORDER_START) {
            start_again(trainer);
        } else if (order.kind == ORDER_TIMING && trainer->device) {
            TRY(time_order(trainer, order.body, error));
        } else if (order.kind == ORDER_PACK && trainer->device) {
            Arena arena = {0};
            Status status = train_order(trainer, order.body, &arena, error);
            arena_free(&arena);
            TRY(status);
        }
    }
    return STATUS_OK;
}

Status trainer_serve(int socket, DeviceKind kind, int index) {
    prctl(PR_SET_PDEATHSIG, SIGKILL); // a rank that died before this call is noticed by its closed socket
    prctl(PR_SET_NAME, "ufmsweep");
    Trainer trainer = {.channel = {.socket = socket}};
    trainer.recorder.channel = &trainer.channel;
    Error error, ignored;
    Status status = obey_orders(&trainer, kind, index, &error);
    if (status != STATUS_OK) {
        bool storage_failed = trainer.recorder.storage_failed;
        if (!storage_failed)
            recorder_flush(&trainer.recorder, &ignored);
        MessageKind farewell =
            trainer.device && device_info(trainer.device)->unfit ? NEWS_UNFIT : NEWS_LAST_WORDS;
        recorder_send(&trainer.recorder, (Message){storage_failed ? NEWS_TROUBLE : farewell, .amount = status,
                                                   .text = error.text});
    }
    snapshot_close(&trainer.snapshot);
    fold_memory_forget(&trainer.folds);
    recorder_end(&trainer.recorder);
    if (trainer.device)
        device_close(trainer.device);
    arena_free(&trainer.setup_arena);
    channel_close(&trainer.channel);
    return status;
}
