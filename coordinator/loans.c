#include "coordinator/loans.h"

#include "common/job/cost.h"

static const double LONGEST_WAIT_FOR_A_START = 3; // seconds

static bool lends(const Dispatcher *dispatcher) {
    return dispatcher->options->setup.threads == 0 && dispatcher->placement->places[0].kind == DEVICE_CPU;
}

static int most_threads(const Dispatcher *dispatcher, const Unit *unit) {
    Job job = manifest_job(dispatcher->manifest, unit->row);
    return job_most_threads(&job, manifest_context(dispatcher->manifest, &job));
}

static LoadState load_state(const Dispatcher *dispatcher, const TrainerView *trainer) {
    if (trainer->state == TRAINER_STARTING &&
        dispatcher->clock.now - trainer->heard_at < LONGEST_WAIT_FOR_A_START)
        return LOAD_STARTING;
    if (trainer->state == TRAINER_IDLE)
        return LOAD_READY;
    return trainer->state == TRAINER_BUSY ? LOAD_BUSY : LOAD_UNUSED;
}

static void weigh_trainers(Dispatcher *dispatcher) {
    for (int i = 0; i < dispatcher->placement->count; i++) {
        const TrainerView *trainer = &dispatcher->trainers[i];
        const TrainerPlace *place = &dispatcher->placement->places[i];
        TrainerLoad *load = &dispatcher->loads[i];
        *load = (TrainerLoad){place->rank, place->cores, load_state(dispatcher, trainer),
                              .most_threads = trainer->most_threads, .threads = 1};
        for (int j = 0; j < trainer->job_count; j++)
            load->work += trainer->jobs[j].settled ? 0 : trainer->jobs[j].unit.work;
    }
}

int loans_choose_taker(Dispatcher *dispatcher, int idle) {
    if (!lends(dispatcher) || most_threads(dispatcher, &dispatcher->queue.heap[0]) == 1)
        return idle;
    weigh_trainers(dispatcher);
    int chosen = least_loaded_trainer(dispatcher->loads, dispatcher->placement->count);
    return dispatcher->trainers[chosen].state == TRAINER_IDLE ? chosen : -1;
}

void loans_review(Dispatcher *dispatcher) {
    if (!lends(dispatcher) || dispatcher->stopping)
        return;
    weigh_trainers(dispatcher);
    if (dispatcher->queue.count == 0)
        lend_cores(dispatcher->loads, dispatcher->placement->count);
    for (int i = 0; i < dispatcher->placement->count; i++) {
        TrainerView *trainer = &dispatcher->trainers[i];
        int threads = dispatcher->loads[i].threads;
        if (trainer->state == TRAINER_BUSY && threads != trainer->threads)
            message_put(&dispatcher->orders, (Message){ORDER_THREADS, i, .amount = threads});
        trainer->threads = threads;
    }
}
