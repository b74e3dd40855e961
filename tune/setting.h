// A setting that `tune` tries: the few keys that it varies, what it costs, and how it did.
#ifndef UFM_TUNE_SETTING_H
#define UFM_TUNE_SETTING_H

#include "common/job/job.h"

// Effort is counted in whole hundredths, so that the figure which a run prints repeats it exactly.
enum { HUNDREDTHS = 100, MOST_TUNED_EPOCHS = 1000000 };

enum { NO_MOVE = -1 };

typedef struct {
    int width, depth, batch_size, epochs;
    int most_epochs;        // however much effort there is
    double embedding_scale; // 0 for no embedding
    double learning_rate;
    double
        shrinking; // of the weights by decay, in an epoch. It carries over between tables, as decay does not.
    bool keeps_last_epoch;
    bool takes_far_inputs; // as they are: `input_scaling: bounded`
    Activation activation;
    Preprocessing preprocessing;
    TaskKind task;

    int round, move; // the second is a position in MOVES, or NO_MOVE
    int64_t cost;    // in hundredths of effort
    // Once it has run: by the sweep's score, and by `score: relative`. Infinite if a job of it diverged or
    // failed.
    double score, relative_error;
} TunedSetting;

// What all settings on a table share.
typedef struct {
    const DatasetInfo *dataset;
    int folds;
    Score score;
    double raw_scale; // the `target_scale` of targets that are not preprocessed
    bool has_few_rows, can_whiten;
    bool far_inputs_matter; // to ridge regression, which is fitted after the first setting
} TunedTable;

// About the seconds that one core takes for all of its jobs. It follows from counts alone, not from a clock.
double tuned_effort(const TunedTable *table, const TunedSetting *setting);

// In an epoch.
int tuned_batches(const TunedTable *table, const TunedSetting *setting);

// Gives it as many epochs as that effort pays for, and one at least.
void tuned_fit_epochs(const TunedTable *table, double effort, TunedSetting *setting);

// The sweep file's sections `grid` and `search`, and one item of `settings`.
void tuned_write_grid(const TunedTable *table, Buffer *out);
void tuned_write_setting(const TunedTable *table, const TunedSetting *setting, int seed, Buffer *out);

#endif
