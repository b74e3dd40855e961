// Replays the real scheduler on a sweep's jobs, with no training, and prints how busy it keeps the workers.
//   schedule_replay SWEEP WORKERS cpu                     costs measured on this core
//   schedule_replay SWEEP WORKERS cuda TFLOPS LATENCY_US  costs of an assumed GPU, which nothing measured
#include "coordinator/plan/backlog.h"
#include "coordinator/plan/plan.h"
#include "worker/gauge.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const double GPU_MEMORY = 80e9;

enum { MAX_WORKERS = 65536, GPU_MULTIPROCESSORS = 132 };

typedef struct {
    const Manifest *manifest;
    DeviceKind kind;
    int trainers;
    double gpu_work_a_second, gpu_latency;
    double *cpu_work_a_second; // by architecture
} Machine;

static double pack_seconds(const Machine *machine, const Unit *pack, int count) {
    const Job *job = &machine->manifest->jobs[pack->row];
    if (machine->kind == DEVICE_CPU)
        return count * pack->work / machine->cpu_work_a_second[setting_int(&job->settings, KEY_ARCHITECTURE)];
    double steps = (double)job_steps(job, manifest_context(machine->manifest, job).dataset);
    return steps * machine->gpu_latency + count * pack->work / machine->gpu_work_a_second;
}

static Status measure_core(Machine *machine, Error *error) {
    const Manifest *manifest = machine->manifest;
    Gauge gauge;
    Status status = gauge_open((TrainerRequest){.device = USE_CPU}, &gauge, error);
    for (int row = 0; row < manifest->job_count && status == STATUS_OK; row++) {
        const Job *job = &manifest->jobs[row];
        double *rate = &machine->cpu_work_a_second[setting_int(&job->settings, KEY_ARCHITECTURE)],
               seconds = 0;
        if (*rate > 0)
            continue;
        Unit unit = {.row = row};
        backlog_appraise(manifest, &(Ledger){0}, &unit);
        status = gauge.time_step(&gauge, job, manifest_context(manifest, job), 1, &seconds, error);
        *rate = unit.step_work / seconds;
    }
    gauge_close(&gauge);
    return status;
}

static void replay(const Machine *machine, Scheduler *queue, double *free_at) {
    double busy = 0, end = 0, longest_job = 0;
    int packs = 0;
    for (; queue->count > 0; packs++) {
        int next = 0, waiting = 0;
        for (int i = 0; i < machine->trainers; i++)
            next = free_at[i] < free_at[next] ? i : next;
        for (int i = 0; i < machine->trainers; i++)
            waiting += free_at[i] == free_at[next];
        Unit pack[MAX_PACK_SIZE];
        int count = scheduler_take(queue,
                                   (Taker){machine->kind == DEVICE_CUDA ? GPU_MULTIPROCESSORS : 0, GPU_MEMORY,
                                           machine->trainers, waiting},
                                   pack);
        double seconds = pack_seconds(machine, pack, count);
        longest_job = fmax(longest_job, pack_seconds(machine, pack, 1));
        busy += seconds;
        free_at[next] += seconds;
        end = fmax(end, free_at[next]);
    }
    double fair_share = busy / machine->trainers;
    printf("{\"packs\": %d, \"hours\": %.4g, \"longest_job_hours\": %.4g, \"utilisation\": %.4f, \"bound\": "
           "%.4f}\n",
           packs, end / 3600, longest_job / 3600, fair_share / end, fmin(fair_share / longest_job, 1));
}

static Status replay_sweep(const char *path, Machine machine, Plan *plan, Scheduler *queue, Error *error) {
    TRY(plan_make(path, (TextList){0}, &(CacheChoice){{"results/ufmsweep-cache"}, .deadline = INFINITY}, plan,
                  error));
    machine.manifest = &plan->manifest;
    machine.cpu_work_a_second = ARENA_NEW(&plan->data, double, plan->manifest.architecture_count);
    double *free_at = ARENA_NEW(&plan->data, double, machine.trainers);
    if (!machine.cpu_work_a_second || !free_at)
        return NO_MEMORY(error);
    if (machine.kind == DEVICE_CPU)
        TRY(measure_core(&machine, error));
    TRY(backlog_queue(NO_HALVING(&plan->manifest, &(Ledger){0}), NULL, queue, error));
    replay(&machine, queue, free_at);
    return STATUS_OK;
}

int main(int argc, char **argv) {
    bool gpu = argc == 6 && strcmp(argv[3], "cuda") == 0, cpu = argc == 4 && strcmp(argv[3], "cpu") == 0;
    long trainers = gpu || cpu ? strtol(argv[2], NULL, 10) : 0;
    if (trainers < 1 || trainers > MAX_WORKERS) {
        fputs("usage: schedule_replay SWEEP WORKERS cpu | cuda TFLOPS LATENCY_US\n", stderr);
        return 2;
    }
    Machine machine = {.kind = gpu ? DEVICE_CUDA : DEVICE_CPU, .trainers = (int)trainers};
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
