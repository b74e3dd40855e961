#include "cli/sweep_options.h"

#include "common/base/clock.h"
#include "common/base/macros.h"
#include "common/base/signals.h"
#include "coordinator/held_folder.h"

#include <math.h>
#include <string.h>

#define CACHE_NAME "ufmsweep-cache"
#define DEFAULT_PARENT "results"

static const double LEAST_READING_SECONDS = 1;

static const Option OPTIONS[] = {
    {"--output", "DIR", "the output folder; by default results/<name>", "-o"},
    {"--set", "KEY=VALUE", "replace a key of grid, or a dotted one, with a YAML value", NULL},
    {"--device", "auto|cpu|cuda", "where to train; auto takes GPUs if there are any", NULL},
    {"--workers", "N", "trainers on each rank; by default one for each GPU or core", NULL},
    {"--threads", "N", "cores for each CPU trainer; by default 1, and idle ones join wide MLPs", NULL},
    {"--time-limit", "T", "have ended by then, with the work saved: 90s, 15m, 2h or HH:MM:SS", NULL},
    {"--checkpoint-every", "T", "save the jobs in training this often; by default 5m", NULL},
    {"--silence-limit", "T", "take a trainer or rank for hung after this long; by default 2m", NULL},
    {"--save-models", NULL, "write each job's network, also for jobs that finished earlier", NULL},
    {"--no-keep-state", NULL, "drop finished jobs' states, from which more epochs would go on", NULL},
    {"--retry-failed", NULL, "run failed jobs again", NULL},
    {"--rerun", "KEY=VALUE", "train matching jobs again from the start", NULL},
    {"--reuse", "DIR", "take finished jobs from another output folder", NULL},
    {"--cache-dir", "DIR", "for images and their digests; by default " CACHE_NAME " beside the output folder",
     NULL},
};

const OptionList SWEEP_OPTIONS = {OPTIONS, COUNT_OF(OPTIONS)};

Status sweep_options_read(const Arguments *arguments, SweepOptions *options, Error *error) {
    static const char *const devices[] = {[USE_ANY_DEVICE] = "auto", [USE_CPU] = "cpu", [USE_CUDA] = "cuda"};
    *options = (SweepOptions){
        .source = arguments->operands[0],
        .output = option_text(arguments, "--output"),
        .reading_deadline = INFINITY,
        .run = {.earlier = {option_values(arguments, "--reuse"), option_given(arguments, "--retry-failed"),
                            option_values(arguments, "--rerun")},
                .started_at = clock_now(),
                .time_limit = INFINITY,
                .checkpoint_every = 300,
                .silence_limit = 120,
                .save_models = option_given(arguments, "--save-models"),
                .keep_state = !option_given(arguments, "--no-keep-state")}};
    int device = USE_ANY_DEVICE;
    TRY(option_choice(arguments, "--device", (TextList){devices, COUNT_OF(devices)}, &device, error));
    options->trainers.device = (DeviceChoice)device;
    TRY(option_count(arguments, "--workers", MAX_TRAINERS_A_RANK, &options->trainers.trainers, error));
    TRY(option_count(arguments, "--threads", MAX_THREADS, &options->trainers.threads, error));
    options->run.threads = options->trainers.threads;
    TRY(option_duration(arguments, "--time-limit", &options->run.time_limit, error));
    TRY(option_duration(arguments, "--checkpoint-every", &options->run.checkpoint_every, error));
    TRY(option_duration(arguments, "--silence-limit", &options->run.silence_limit, error));
    if (options->run.silence_limit < 2)
        return BAD_INPUT(error,
                         "--silence-limit: it must be 2s at least, or healthy ranks would seem silent");
    return STATUS_OK;
}

// Every node sees the output folder, and it usually lies where there is room, which a home folder may not.
static FilePath default_cache(const char *output) {
    if (!output)
        return path_format(DEFAULT_PARENT "/" CACHE_NAME);
    FilePath folder = path_absolute(output);
    for (size_t end = strlen(folder.text); end > 1 && folder.text[end - 1] == '/'; end--)
        folder.text[end - 1] = '\0';
    return path_format("%s/" CACHE_NAME, path_parent(folder.text).text);
}

FilePath output_folder(const char *given, const char *sweep_name) {
    return given ? path_format("%s", given) : path_format(DEFAULT_PARENT "/%s", sweep_name);
}

Status sweep_options_plan(const Arguments *arguments, SweepOptions *options, Plan *plan, Error *error) {
    const char *source = options->source, *output = options->output;
    const char *named = option_text(arguments, "--cache-dir");
    CacheChoice cache = {named ? path_format("%s", named)
                               : default_cache(path_is_folder(source) ? source : output),
                         named != NULL, options->reading_deadline};
    if (!path_is_folder(source))
        watchdog_guard_reading(fmax(options->reading_deadline - clock_now(), LEAST_READING_SECONDS));
    Status status = plan_make(source, option_values(arguments, "--set"), &cache, plan, error);
    watchdog_set(0);
    TRY(status);
    if (plan->stored && output && strcmp(path_absolute(output).text, path_absolute(source).text) != 0)
        return BAD_INPUT(
            error,
            "%s is an output folder, so it is resumed in place; to go on elsewhere, run the sweep file "
            "with -o %s --reuse %s",
            source, output, source);
    output = plan->stored ? source : output;
    options->folder = output_folder(output, plan->manifest.name);
    options->run.folder = options->folder.text;
    return held_folder_check_folder(options->run.folder, error);
}
