// A resolved sweep: its rows, and all that is needed to describe them without the sweep file or the data.
#ifndef UFM_JOB_MANIFEST_H
#define UFM_JOB_MANIFEST_H

#include "common/job/architecture.h"
#include "common/job/job.h"
#include "common/job/settings_table.h"
#include "common/ufm/spectrum.h"

// A Job but for its settings. manifest_job gives the whole.
typedef struct {
    uint64_t id, lineage, twin_lineage;
    int target;
} JobRow;

typedef struct {
    Arena arena;
    const char *name, *text;
    TextList overrides;
    int dataset_count, architecture_count, init_count, job_count;
    DatasetInfo *datasets; // only those that a job uses
    Spectrum *spectra;     // one for each dataset, unscaled
    Architecture *architectures;
    InitInfo *inits;
    JobRow *jobs;           // from malloc
    SettingsTable settings; // a row for each job
    int halving;   // one in this many settings goes on at each rung of a search; 0 if all run to their end
    bool ensemble; // the answer is a weighted sum of settings, and not the best one
} Manifest;

typedef struct {
    char text[1024];
} Label;

Status manifest_add_job(Manifest *manifest, const Job *job, Error *error);

static inline Job manifest_job(const Manifest *manifest, int row) {
    const JobRow *job = &manifest->jobs[row];
    return (Job){settings_table_row(&manifest->settings, row), job->target, job->id, job->lineage,
                 job->twin_lineage};
}

static inline double manifest_value(const Manifest *manifest, int row, Key key) {
    return settings_table_value(&manifest->settings, row, key);
}

JobContext manifest_context(const Manifest *manifest, const Job *job);
bool manifest_has_images(const Manifest *manifest);

// The canonical spelling of any key's value.
Label manifest_format_value(const Manifest *manifest, Key key, double value);

// Bit `key` is set for each key that differs between rows.
KeySet manifest_varying_keys(const Manifest *manifest);

// "dataset=reacher seed=1 target=0", for the keys whose bits are set.
Label manifest_describe_job(const Manifest *manifest, const Job *job, KeySet keys);

// Changes when the rows do, in their ids, order or labels.
uint64_t manifest_grid_digest(const Manifest *manifest);

void manifest_encode(const Manifest *manifest, Buffer *out);

// Texts point into the reader's bytes, which had best lie in the manifest's own arena.
void manifest_decode(Reader *in, uint32_t version, Manifest *manifest);
void manifest_free(Manifest *manifest);

#endif
