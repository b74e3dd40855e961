#include "coordinator/plan/fit.h"

#include "common/base/macros.h"
#include "common/base/text.h"
#include "common/job/cost.h"

#include <math.h>
#include <string.h>

static const double PROGRAM_MEMORY = 30e6;

double fit_trainer_memory(const Job *job, JobContext context) {
    const DatasetInfo *dataset = context.dataset;
    double samples = sizeof(float) * ((double)dataset->rows[SPLIT_TRAIN] + dataset->rows[SPLIT_TEST]) *
                     (dataset->schema.input_names.count + dataset->schema.target_names.count);
    return PROGRAM_MEMORY + 2 * samples + 2 * job_cost(job, context).memory;
}

static void warn_of_cores(const Placement *placement) {
    for (const TrainerPlace *place = placement->places; place < placement->places + placement->count;
         place++) {
        if (!place->lacks_cores)
            continue;
        tell_user("warning: rank %d on %s may use %s, too few for its trainers; give it more (mpirun "
                  "--bind-to none, Slurm's --cpus-per-task, a container's --cpus), or lower --workers",
                  place->rank, place->host, format_count(place->cores, "core").text);
        return;
    }
}

static double largest_trainer_memory(const Manifest *manifest) {
    double largest = 0;
    for (int row = 0; row < manifest->job_count; row++) {
        Job job = manifest_job(manifest, row);
        largest = fmax(largest, fit_trainer_memory(&job, manifest_context(manifest, &job)));
    }
    return largest;
}

// Launchers put a machine's ranks under one limit.
static int count_on_host(const Placement *placement, const char *host) {
    int count = 0;
    for (int i = 0; i < placement->count; i++)
        count += strcmp(placement->places[i].host, host) == 0;
    return count;
}

static void warn_of_memory(const Manifest *manifest, const Placement *placement) {
    double each = 0;
    const char *checked = NULL;
    for (const TrainerPlace *place = placement->places; place < placement->places + placement->count;
         place++) {
        if (place->kind != DEVICE_CPU || isinf(place->memory) ||
            (checked && strcmp(checked, place->host) == 0))
            continue;
        checked = place->host;
        each = each > 0 ? each : largest_trainer_memory(manifest);
        int on_host = count_on_host(placement, place->host), trainers = MIN(on_host, manifest->job_count);
        if (trainers * each <= place->memory)
            continue;
        tell_user("warning: %s on %s may need %s, and the limit there is %s; raise it (Slurm's --mem, a "
                  "container's --memory), or lower --workers",
                  format_count(trainers, "trainer").text, place->host, format_bytes(trainers * each).text,
                  format_bytes(place->memory).text);
        return;
    }
}

void fit_warn(const Manifest *manifest, const Placement *placement) {
    warn_of_cores(placement);
    warn_of_memory(manifest, placement);
}
