// A core is timed in this process, and a GPU by a trainer. A process that has opened a GPU holds it until it
// ends, which locks the others out of one in exclusive-process mode, and it shares the fate of the driver.
#include "worker/gauge.h"

#include "common/base/clock.h"
#include "common/base/macros.h"
#include "worker/local_trainers.h"
#include "worker/trainer/timing.h"
#include "worker/trainer/train.h"

#include <stdio.h>
#include <stdlib.h>

static const double SECONDS_TO_ANSWER = 300; // the driver may first have to compile the kernels

struct Instrument {
    Placement placement;
    Device *core;           // or else:
    LocalTrainers trainers; // of which the first has the GPU
    Buffer inbox;
};

// The answer holds until the next question.
static Status ask_trainer(struct Instrument *instrument, Message order, MessageKind awaited, Message *answer,
                          Error *error) {
    Link link = local_trainers_link(&instrument->trainers);
    Buffer orders = {0};
    message_put(&orders, order);
    buffer_truncate(&instrument->inbox, 0);
    Status status = link.exchange(link.self, &orders, 0, &instrument->inbox, error);
    buffer_free(&orders);
    TRY(status);
    for (double deadline = clock_now() + SECONDS_TO_ANSWER; clock_now() < deadline;) {
        for (Reader in = buffer_reader(&instrument->inbox); message_take(&in, answer);) {
            if (answer->kind == awaited)
                return STATUS_OK;
            if (answer->kind == NEWS_LAST_WORDS || answer->kind == NEWS_UNFIT)
                return FAIL(error, "the GPU's trainer failed: %s", answer->text);
            if (answer->kind == NEWS_DIED)
                return FAIL(error, "the GPU's trainer %s", answer->text);
        }
        TRY(link.exchange(link.self, &(Buffer){0}, 1, &instrument->inbox, error));
    }
    return FAIL(error, "the GPU's trainer was silent for %s", format_duration(SECONDS_TO_ANSWER).text);
}

static Status time_on_gpu(const Gauge *gauge, const Job *job, JobContext context, int together,
                          double *seconds, Error *error) {
    Timing timing = timing_of(job, context, together);
    Message order = {ORDER_TIMING, .body = {(const char *)&timing, sizeof timing, false}}, answer;
    TRY(ask_trainer(gauge->instrument, order, NEWS_TIMED, &answer, error));
    read_into(&answer.body, seconds, sizeof *seconds);
    return STATUS_OK;
}

static Status open_gpu(struct Instrument *instrument, Gauge *gauge, Error *error) {
    DeviceInfo gpus[MAX_GPUS];
    int count;
    TRY(device_list_gpus(gpus, MAX_GPUS, &count, error));
    TRY(local_trainers_open(&instrument->placement, 0, &instrument->trainers, error));
    Buffer setup = {0};
    setup_encode(&(TrainerSetup){.folder = ""}, &setup);
    Message ready;
    Status status = ask_trainer(instrument, (Message){ORDER_START, .body = buffer_reader(&setup)}, NEWS_READY,
                                &ready, error);
    buffer_free(&setup);
    TRY(status);
    snprintf(gauge->label.text, sizeof gauge->label.text, "%s", ready.text);
    gauge->memory = (double)ready.amount;
    gauge->has_tensor_cores = gpus[instrument->placement.places[0].gpu].has_tensor_cores;
    gauge->time_step = time_on_gpu;
    return STATUS_OK;
}

static Status time_on_core(const Gauge *gauge, const Job *job, JobContext context, int together,
                           double *seconds, Error *error) {
    Timing timing = timing_of(job, context, together);
    return timing_take(&timing, gauge->instrument->core, seconds, error);
}

static Status open_core(struct Instrument *instrument, int threads, Gauge *gauge, Error *error) {
    TRY(device_open(DEVICE_CPU, 0, &instrument->core, error));
    device_set_threads(instrument->core, threads);
    gauge->label = device_label(instrument->core);
    gauge->lends_cores = threads == 0;
    gauge->time_step = time_on_core;
    return STATUS_OK;
}

Status gauge_open(TrainerRequest request, Gauge *gauge, Error *error) {
    struct Instrument *instrument = calloc(1, sizeof *instrument);
    *gauge = (Gauge){.instrument = instrument};
    if (!instrument)
        return NO_MEMORY(error);
    TRY(place_trainers(&(Ranks){.size = 1}, request, &instrument->placement, error));
    const TrainerPlace *place = &instrument->placement.places[0];
    gauge->kind = place->kind;
    gauge->cores = place->cores;
    gauge->trainers = instrument->placement.count;
    return place->kind == DEVICE_CUDA ? open_gpu(instrument, gauge, error)
                                      : open_core(instrument, request.threads, gauge, error);
}

void gauge_close(Gauge *gauge) {
    struct Instrument *instrument = gauge->instrument;
    if (!instrument)
        return;
    device_close(instrument->core);
    local_trainers_close(&instrument->trainers);
    buffer_free(&instrument->inbox);
    arena_free(&instrument->placement.arena);
    free(instrument);
    gauge->instrument = NULL;
}
