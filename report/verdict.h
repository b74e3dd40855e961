// A cell sets a setting against its baseline, seed by seed: multi-task against summed single-task, or
// preprocessed against raw targets. The paper's hypothesis and each model's prediction are judged apart.
#ifndef UFM_REPORT_VERDICT_H
#define UFM_REPORT_VERDICT_H

#include "answer/setting.h"

typedef enum { HYPOTHESIS_MULTI_TASK, HYPOTHESIS_PREPROCESSING, HYPOTHESIS_COUNT } Hypothesis;

// How the setting's error stands to its baseline's. A set of these says what a claim allows.
typedef enum {
    ORDER_UNKNOWN = 0,
    ORDER_LOWER = 1,
    ORDER_EQUAL = 2,
    ORDER_AT_MOST = ORDER_LOWER | ORDER_EQUAL,
    ORDER_HIGHER = 4,
} Order;

typedef enum {
    VERDICT_AGREES,
    VERDICT_DISAGREES,
    VERDICT_UNTOLD,
    VERDICT_NOTHING_LEARNT,
    VERDICT_COUNT
} Verdict;

typedef struct {
    Spread ratio; // the setting's error over the baseline's, for every seed that both finished
    Order order;
    const char *finding; // the order in a word, or why there is none
    bool nothing_learnt; // both sides only predict the mean, so that their order means nothing
} Measurement;

// What a model says of a cell, and how that fared.
typedef struct {
    double ratio;
    Order order;
    Verdict verdict;
} Forecast;

typedef struct {
    const Setting *setting, *baseline;
    double mean_variance;
    int seed_counts[STATE_COUNT];
    Order claimed;
    Forecast ufm, linear;
    Measurement measured[DATA_SPLITS];
    Verdict on_paper; // by the training error, which is what all the claims speak of
} Comparison;

// The paper's claims are about a minimum of the penalised training error, and so is convergence. A job that
// keeps its best epoch is not after one, and neither is Muon, whose steps have a size whatever the gradient.
static inline bool seeks_a_minimum(const Settings *settings) {
    return settings->of[KEY_STOP] != STOP_VALIDATION && settings->of[KEY_OPTIMIZER] != OPTIMIZER_MUON;
}

// Done, and not to be judged by convergence.
static inline bool is_simply_done(const StudyJob *job) {
    return state_is_done(job->state) && !seeks_a_minimum(&job->settings);
}

typedef struct {
    int seeking_a_minimum, simply_done;
    int states[STATE_COUNT]; // of the jobs that are not simply done
} JobTally;

JobTally jobs_tally(const Study *study);

// The key in which a cell's two settings differ.
Key hypothesis_key(Hypothesis hypothesis);
const char *hypothesis_statement(Hypothesis hypothesis);

// False if the hypothesis gives the setting no baseline in this sweep.
bool cell_judge(const Study *study, SettingList setting_list, Hypothesis hypothesis, const Setting *setting,
                Comparison *cell);

// Of the settings that have converged with some decay and have a model's prediction, how many it has within
// a factor of two. Each single-task network counts for itself.
typedef struct {
    int close, count;
} Closeness;

Closeness model_closeness(const Study *study, SettingList setting_list, Measure model);

const char *order_name(Order order);
const char *verdict_name(Verdict verdict);

#endif
