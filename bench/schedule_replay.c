// Replays the real scheduler on a sweep's jobs, with no training, and prints how busy it keeps the workers.
//   schedule_replay SWEEP WORKERS cpu                      costs measured on this core
//   schedule_replay SWEEP WORKERS cpu NODE_CORES DOUBLING  and nodes lend their idle cores, where twice the
//                                                          threads are assumed to be DOUBLING times as fast
//   schedule_replay SWEEP WORKERS cuda TFLOPS LATENCY_US   costs of an assumed GPU, which nothing measured
// `utilisation` counts each job's time on one worker, so what threads lose is not in it. `occupied` has that
// too.
#include "coordinator/plan/backlog.h"
#include "coordinator/plan/lending.h"
#include "coordinator/plan/plan.h"
#include "worker/gauge.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const double GPU_MEMORY = 80e9;
static const double SECONDS_BETWEEN_LOANS = 10; // a run reviews them more often still

enum { MAX_WORKERS = 65536, GPU_MULTIPROCESSORS = 132 };

typedef struct {
    const Manifest *manifest;
    DeviceKind kind;
    int trainers, node_cores;
    double doubling;
    double gpu_work_a_second, gpu_latency;
    double *cpu_work_a_second; // by architecture
} Machine;

static double pack_seconds(const Machine *machine, const Unit *pack, int count) {
    Job job = manifest_job(machine->manifest, pack->row);
    if (machine->kind == DEVICE_CPU)
        return count * pack->work / machine->cpu_work_a_second[setting_int(&job.settings, KEY_ARCHITECTURE)];
    double steps = (double)job_steps(&job, manifest_context(machine->manifest, &job).dataset);
    return steps * machine->gpu_latency + count * pack->work / machine->gpu_work_a_second;
}

static Status measure_core(Machine *machine, Error *error) {
    const Manifest *manifest = machine->manifest;
    Gauge gauge;
    Status status = gauge_open((TrainerRequest){.device = USE_CPU}, &gauge, error);
    for (int row = 0; row < manifest->job_count && status == STATUS_OK; row++) {
        Job job = manifest_job(manifest, row);
        double *rate = &machine->cpu_work_a_second[setting_int(&job.settings, KEY_ARCHITECTURE)], seconds = 0;
        if (*rate > 0)
            continue;
        Unit unit = {.row = row};
        backlog_appraise(manifest, &(Ledger){0}, &unit);
        status = gauge.time_step(&gauge, &job, manifest_context(manifest, &job), 1, &seconds, error);
        *rate = unit.step_work / seconds;
    }
    gauge_close(&gauge);
    return status;
}

// A load's work is counted in seconds of one worker.
typedef struct {
    TrainerLoad *loads;
    int packs, busy_trainers;
    double now, work, occupied, longest_job;
} Replay;

static int most_threads(const Machine *machine, const Unit *unit) {
    Job job = manifest_job(machine->manifest, unit->row);
    return job_most_threads(&job, manifest_context(machine->manifest, &job));
}

static void hand_out_pack(const Machine *machine, Scheduler *queue, Replay *replay) {
    TrainerLoad *load = replay->loads;
    if (most_threads(machine, &queue->heap[0]) > 1)
        load += least_loaded_trainer(replay->loads, machine->trainers);
    while (load->state != LOAD_READY)
        load++;
    Unit pack[MAX_PACK_SIZE];
    Taker taker = {machine->kind == DEVICE_CUDA ? GPU_MULTIPROCESSORS : 0, GPU_MEMORY, machine->trainers,
                   machine->trainers - replay->busy_trainers};
    int count = scheduler_take(queue, taker, pack);
    load->state = LOAD_BUSY;
    load->work = pack_seconds(machine, pack, count);
    load->most_threads = most_threads(machine, pack);
    replay->packs++;
    replay->busy_trainers++;
    replay->work += load->work;
    replay->longest_job = fmax(replay->longest_job, pack_seconds(machine, pack, 1));
}

static double speed(const Machine *machine, const TrainerLoad *load) {
    return load->threads > 1 ? pow(machine->doubling, log2(load->threads)) : 1;
}

// Until the next pack ends, but no longer than `seconds`.
static void pass_time(const Machine *machine, double seconds, Replay *replay) {
    TrainerLoad *end = replay->loads + machine->trainers;
    for (const TrainerLoad *load = replay->loads; load < end; load++)
        if (load->state == LOAD_BUSY)
            seconds = fmin(seconds, load->work / speed(machine, load));
    for (TrainerLoad *load = replay->loads; load < end; load++) {
        if (load->state != LOAD_BUSY)
            continue;
        bool ends = load->work / speed(machine, load) <= seconds;
        load->work = ends ? 0 : load->work - seconds * speed(machine, load);
        load->state = ends ? LOAD_READY : LOAD_BUSY;
        replay->busy_trainers -= ends;
        replay->occupied += seconds * load->threads;
    }
    replay->now += seconds;
}

static void replay_queue(const Machine *machine, Scheduler *queue, TrainerLoad *loads) {
    for (int i = 0; i < machine->trainers; i++)
        loads[i] = (TrainerLoad){i / machine->node_cores, machine->node_cores, LOAD_READY, .threads = 1};
    Replay replay = {.loads = loads};
    while (queue->count > 0 || replay.busy_trainers > 0) {
        while (queue->count > 0 && replay.busy_trainers < machine->trainers)
            hand_out_pack(machine, queue, &replay);
        bool lends = queue->count == 0 && machine->node_cores > 1;
        if (lends)
            lend_cores(loads, machine->trainers);
        pass_time(machine, lends ? SECONDS_BETWEEN_LOANS : INFINITY, &replay);
    }
    double capacity = replay.now * machine->trainers;
    printf("{\"packs\": %d, \"hours\": %.4g, \"longest_job_hours\": %.4g, \"utilisation\": %.4f, "
           "\"occupied\": %.4f}\n",
           replay.packs, replay.now / 3600, replay.longest_job / 3600, replay.work / capacity,
           replay.occupied / capacity);
}

static Status replay_sweep(const char *path, Machine machine, Plan *plan, Scheduler *queue, Error *error) {
    TRY(plan_make(path, (TextList){0}, &(CacheChoice){{"results/ufmsweep-cache"}, .deadline = INFINITY}, plan,
                  error));
    machine.manifest = &plan->manifest;
    machine.cpu_work_a_second = ARENA_NEW(&plan->data, double, plan->manifest.architecture_count);
    TrainerLoad *loads = ARENA_NEW(&plan->data, TrainerLoad, machine.trainers);
    if (!machine.cpu_work_a_second || !loads)
        return NO_MEMORY(error);
    if (machine.kind == DEVICE_CPU)
        TRY(measure_core(&machine, error));
    TRY(backlog_queue(NO_HALVING(&plan->manifest, &(Ledger){0}), NULL, queue, error));
    replay_queue(&machine, queue, loads);
    return STATUS_OK;
}

int main(int argc, char **argv) {
    bool gpu = argc == 6 && strcmp(argv[3], "cuda") == 0;
    bool cpu = (argc == 4 || argc == 6) && strcmp(argv[3], "cpu") == 0, lends = cpu && argc == 6;
    long trainers = gpu || cpu ? strtol(argv[2], NULL, 10) : 0,
         node_cores = lends ? strtol(argv[4], NULL, 10) : 1;
    double doubling = lends ? strtod(argv[5], NULL) : 1;
    if (trainers < 1 || trainers > MAX_WORKERS || node_cores < 1 || node_cores > MAX_WORKERS ||
        !(doubling >= 1 && doubling <= 2)) {
        fputs("usage: schedule_replay SWEEP WORKERS cpu [NODE_CORES DOUBLING] | cuda TFLOPS LATENCY_US\n",
              stderr);
        return 2;
    }
    Machine machine = {.kind = gpu ? DEVICE_CUDA : DEVICE_CPU, (int)trainers, (int)node_cores, doubling};
    if (gpu) {
        machine.gpu_work_a_second = 1e12 * strtod(argv[4], NULL);
        machine.gpu_latency = 1e-6 * strtod(argv[5], NULL);
    }
    Plan plan;
    Scheduler queue = {0};
    Error error;
    Status status = replay_sweep(argv[1], machine, &plan, &queue, &error);
    if (status != STATUS_OK)
        tell_user("%s", error.text);
    scheduler_free(&queue);
    plan_free(&plan);
    return status != STATUS_OK;
}
