#include "common/job/manifest.h"

#include "common/job/hash.h"
#include "common/job/holdout.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

Status manifest_add_job(Manifest *manifest, const Job *job, Error *error) {
    int count = manifest->job_count;
    if ((count & (count - 1)) == 0) { // the capacity is the next power of two
        JobRow *jobs = realloc(manifest->jobs, sizeof(JobRow) * (count ? 2 * (size_t)count : 1));
        if (!jobs)
            return NO_MEMORY(error);
        manifest->jobs = jobs;
    }
    TRY(settings_table_add(&manifest->settings, &job->settings, error));
    manifest->jobs[manifest->job_count++] = (JobRow){job->id, job->lineage, job->twin_lineage, job->target};
    return STATUS_OK;
}

JobContext manifest_context(const Manifest *manifest, const Job *job) {
    int init = setting_int(&job->settings, KEY_INIT);
    return (JobContext){&manifest->datasets[setting_int(&job->settings, KEY_DATASET)],
                        &manifest->architectures[setting_int(&job->settings, KEY_ARCHITECTURE)],
                        init == NO_INIT ? NULL : &manifest->inits[init]};
}

bool manifest_has_images(const Manifest *manifest) {
    for (int i = 0; i < manifest->dataset_count; i++)
        if (dataset_has_images(&manifest->datasets[i]))
            return true;
    return false;
}

static Label make_label(const char *text) {
    Label label;
    size_t length = strnlen(text, sizeof label.text - 1);
    memcpy(label.text, text, length);
    label.text[length] = '\0';
    return label;
}

Label manifest_format_value(const Manifest *manifest, Key key, double value) {
    if (key == KEY_DATASET)
        return make_label(manifest->datasets[(int)value].name);
    if (key == KEY_ARCHITECTURE)
        return make_label(architecture_name(&manifest->architectures[(int)value]).text);
    if (key == KEY_INIT)
        return make_label(value == NO_INIT ? "none" : manifest->inits[(int)value].name);
    return make_label(key_format(key, value).text);
}

KeySet manifest_varying_keys(const Manifest *manifest) {
    for (int row = 0; row < manifest->job_count; row++)
        if (manifest_value(manifest, row, KEY_FEATURE_DECAY) !=
            manifest_value(manifest, row, KEY_WEIGHT_DECAY))
            return manifest->settings.varying;
    return manifest->settings.varying & ~KEY_BIT(KEY_FEATURE_DECAY);
}

Label manifest_describe_job(const Manifest *manifest, const Job *job, KeySet keys) {
    Buffer text = {0};
    for (Key key = 0; key < KEY_COUNT; key++)
        if (keys >> key & 1)
            buffer_print(&text, " %s=%s", key_info(key)->name,
                         manifest_format_value(manifest, key, job->settings.of[key]).text);
    if (job->target != ALL_TARGETS)
        buffer_print(&text, " target=%d", job->target);
    Label label = make_label(buffer_text(&text) + (text.size > 0));
    buffer_free(&text);
    return label;
}

uint64_t manifest_grid_digest(const Manifest *manifest) {
    uint64_t digest = 0;
    for (int row = 0; row < manifest->job_count; row++) {
        const char *dataset = manifest->datasets[(int)manifest_value(manifest, row, KEY_DATASET)].name;
        digest = hash_bytes(digest ^ manifest->jobs[row].id, dataset, strlen(dataset));
    }
    return digest;
}

static void encode_jobs(const Manifest *manifest, Buffer *out) {
    Settings previous = settings_defaults();
    for (int row = 0; row < manifest->job_count; row++) {
        Job job = manifest_job(manifest, row);
        settings_encode(&job.settings, &previous, out);
        buffer_put_count(out, (uint64_t)job.target + 1);
        previous = job.settings;
    }
}

void manifest_encode(const Manifest *manifest, Buffer *out) {
    buffer_put_text(out, manifest->name);
    buffer_put_text(out, manifest->text);
    buffer_put_count(out, (uint64_t)manifest->overrides.count);
    for (int i = 0; i < manifest->overrides.count; i++)
        buffer_put_text(out, manifest->overrides.items[i]);
    int counts[] = {manifest->dataset_count, manifest->architecture_count, manifest->init_count,
                    manifest->job_count};
    for (int i = 0; i < 4; i++)
        buffer_put_count(out, (uint64_t)counts[i]);
    for (int i = 0; i < manifest->dataset_count; i++) {
        const Spectrum *spectrum = &manifest->spectra[i];
        dataset_info_encode(&manifest->datasets[i], out);
        buffer_put(out, spectrum->mean, sizeof(double) * spectrum->n);
        buffer_put(out, spectrum->covariance, sizeof(double) * spectrum->n * spectrum->n);
    }
    for (int i = 0; i < manifest->architecture_count; i++)
        architecture_encode(&manifest->architectures[i], out);
    for (int i = 0; i < manifest->init_count; i++)
        init_info_encode(&manifest->inits[i], out);
    encode_jobs(manifest, out);
    buffer_put_count(out, (uint64_t)manifest->halving);
    buffer_put_count(out, manifest->ensemble);
}

static void decode_spectrum(Reader *in, Arena *arena, int n, Spectrum *spectrum) {
    double *mean = read_array(in, arena, (size_t)n, sizeof(double));
    double *covariance = read_array(in, arena, (size_t)n * n, sizeof(double));
    Error ignored;
    in->failed = in->failed || spectrum_of_covariance(covariance, n, arena, spectrum, &ignored) != STATUS_OK;
    spectrum->mean = mean;
}

static void decode_jobs(Reader *in, int count, Manifest *manifest) {
    Job job = {.settings = settings_defaults()};
    const double *of = job.settings.of;
    for (int row = 0; row < count && !in->failed; row++) {
        settings_decode(in, &job.settings);
        in->failed |= of[KEY_DATASET] >= manifest->dataset_count ||
                      of[KEY_ARCHITECTURE] >= manifest->architecture_count ||
                      of[KEY_INIT] >= manifest->init_count;
        if (in->failed)
            return;
        JobContext context = manifest_context(manifest, &job);
        job.target = read_int(in, context.dataset->schema.target_names.count) - 1;
        in->failed |= !job_can_hold_out(&job, context.dataset);
        if (in->failed)
            return;
        job_identify(&job, context);
        Error ignored;
        in->failed = manifest_add_job(manifest, &job, &ignored) != STATUS_OK;
    }
}

// No count exceeds the bytes that are left, so a damaged one cannot ask for much memory.
static int decode_length(Reader *in) {
    return (int)read_count(in, in->size < MAX_JOBS ? in->size : MAX_JOBS);
}

void manifest_decode(Reader *in, uint32_t version, Manifest *manifest) {
    Arena *arena = &manifest->arena;
    manifest->name = read_text(in);
    manifest->text = read_text(in);
    int override_count = decode_length(in);
    const char **overrides = ARENA_NEW(arena, const char *, override_count);
    for (int i = 0; overrides && i < override_count; i++)
        overrides[i] = read_text(in);
    manifest->overrides = (TextList){overrides, override_count};
    manifest->dataset_count = decode_length(in);
    manifest->architecture_count = decode_length(in);
    manifest->init_count = decode_length(in);
    int job_count = decode_length(in);
    manifest->datasets = ARENA_NEW(arena, DatasetInfo, manifest->dataset_count);
    manifest->spectra = ARENA_NEW(arena, Spectrum, manifest->dataset_count);
    manifest->architectures = ARENA_NEW(arena, Architecture, manifest->architecture_count);
    manifest->inits = ARENA_NEW(arena, InitInfo, manifest->init_count);
    in->failed |= !overrides || !manifest->datasets || !manifest->spectra || !manifest->architectures ||
                  !manifest->inits || job_count == 0;
    for (int i = 0; i < manifest->dataset_count && !in->failed; i++) {
        dataset_info_decode(in, version, arena, &manifest->datasets[i]);
        decode_spectrum(in, arena, manifest->datasets[i].schema.target_names.count, &manifest->spectra[i]);
    }
    for (int i = 0; i < manifest->architecture_count && !in->failed; i++)
        architecture_decode(in, &manifest->architectures[i]);
    for (int i = 0; i < manifest->init_count && !in->failed; i++)
        init_info_decode(in, &manifest->inits[i]);
    decode_jobs(in, job_count, manifest);
    manifest->halving = version >= 2 ? read_int(in, MAX_JOBS) : 0;
    in->failed |= manifest->halving == 1;
    manifest->ensemble = version >= 3 && read_int(in, 1);
}

void manifest_free(Manifest *manifest) {
    free(manifest->jobs);
    settings_table_free(&manifest->settings);
    arena_free(&manifest->arena);
    *manifest = (Manifest){0};
}
