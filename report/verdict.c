#include "report/verdict.h"

#include "common/base/macros.h"

#include <math.h>

enum { LEAST_SEEDS = 2 };

// Relative differences below these have no sign. Two networks that both predict the mean differ by the
// jitter of their last step; closed forms and variances differ by the rounding of float32 data.
static const double MEASURED_TIE = 1e-3, EXACT_TIE = 1e-6;

JobTally jobs_tally(const Study *study) {
    JobTally tally = {0};
    for (const StudyJob *job = study->jobs; job < study->jobs + study->job_count; job++) {
        tally.seeking_a_minimum += seeks_a_minimum(&job->settings);
        if (is_simply_done(job))
            tally.simply_done++;
        else
            tally.states[job->state]++;
    }
    return tally;
}

Key hypothesis_key(Hypothesis hypothesis) {
    return hypothesis == HYPOTHESIS_MULTI_TASK ? KEY_TASK : KEY_PREPROCESSING;
}

const char *hypothesis_statement(Hypothesis hypothesis) {
    return hypothesis == HYPOTHESIS_MULTI_TASK
               ? "Hypothesis 1: one multi-task network's error is at most the sum of single-task networks'."
               : "Hypothesis 2: whitening or normalizing lowers the error below mean variance 1, and raises "
                 "it above.";
}

const char *order_name(Order order) {
    static const char *const names[] = {[ORDER_UNKNOWN] = "–",
                                        [ORDER_LOWER] = "lower",
                                        [ORDER_EQUAL] = "equal",
                                        [ORDER_AT_MOST] = "at most",
                                        [ORDER_HIGHER] = "higher"};
    return names[order];
}

const char *verdict_name(Verdict verdict) {
    static const char *const names[] = {"agrees", "disagrees", "cannot tell", "nothing learnt"};
    return names[verdict];
}

static Order order_of(double value, double baseline, double tie) {
    if (!isfinite(value) || !isfinite(baseline))
        return ORDER_UNKNOWN;
    if (fabs(value - baseline) <= tie * fmax(value, baseline))
        return ORDER_EQUAL;
    return value < baseline ? ORDER_LOWER : ORDER_HIGHER;
}

static int compare_repeats(const Repeat *a, const Repeat *b) {
    return settings_compare(&a->jobs[0]->settings, &b->jobs[0]->settings, REPEAT_KEYS);
}

// Pairs the two lists of repeats by seed and fold, and returns the set of orders that were seen.
static unsigned pair_seeds(const Comparison *cell, Split split, Spread *ratio, int counts[STATE_COUNT]) {
    const Repeat *a = cell->setting->repeats, *a_end = a + cell->setting->repeat_count;
    const Repeat *b = cell->baseline->repeats, *b_end = b + cell->baseline->repeat_count;
    unsigned seen = 0;
    while (a < a_end || b < b_end) {
        int order = b == b_end ? -1 : a == a_end ? 1 : compare_repeats(a, b);
        if (order == 0) {
            counts[MAX(a->state, b->state)] += !(a->is_copy && b->is_copy);
            spread_add(ratio, a->measures[split] / b->measures[split]);
            seen |= order_of(a->measures[split], b->measures[split], MEASURED_TIE);
            a++;
            b++;
        } else {
            const Repeat *alone = order < 0 ? a++ : b++;
            counts[MAX(alone->state, STATE_MISSING)]++;
        }
    }
    return seen;
}

// The variance is that of all training rows. A job that holds some out may see less, and then it takes a tie
// to tell a constant from a poor fit.
static bool only_predicts_mean(const Study *study, const Setting *setting, bool is_tie) {
    bool holds_out = setting_spread(setting, MEASURE_VALIDATION).count > 0;
    double share = holds_out && is_tie ? 0.8 : 0.99;
    return setting_spread(setting, MEASURE_TRAIN).least >=
           share * study_variance(study, &setting->values, ALL_TARGETS);
}

static bool has_learnt_nothing(const Study *study, const Comparison *cell) {
    Spread ratio = {0};
    int counts[STATE_COUNT] = {0};
    bool is_tie = pair_seeds(cell, SPLIT_TRAIN, &ratio, counts) == ORDER_EQUAL;
    return only_predicts_mean(study, cell->setting, is_tie) &&
           only_predicts_mean(study, cell->baseline, is_tie);
}

// A seed that has not converged cannot support an order, but it can contradict one.
static Measurement measure(const Study *study, const Comparison *cell, Split split, int counts[STATE_COUNT]) {
    Measurement result = {.order = ORDER_UNKNOWN};
    unsigned seen = pair_seeds(cell, split, &result.ratio, counts);
    if (seen == 0) {
        result.finding = "no result";
    } else if (counts[STATE_CONVERGED] + counts[STATE_UNCONVERGED] < LEAST_SEEDS) {
        result.finding = "one seed";
    } else if (counts[STATE_CONVERGED] < LEAST_SEEDS) {
        result.finding = "not converged";
    } else if (has_learnt_nothing(study, cell)) {
        result.nothing_learnt = true;
        result.finding = verdict_name(VERDICT_NOTHING_LEARNT);
    } else if (seen & (seen - 1)) {
        result.finding = "seeds differ";
    } else {
        result.order = (Order)seen;
        result.finding = order_name(result.order);
    }
    return result;
}

// A measured tie cannot refute a strict claim, whose margin may be smaller than the measurement's.
static Verdict judge(Order claimed, const Measurement *measurement) {
    Order measured = measurement->order;
    if (measurement->nothing_learnt)
        return VERDICT_NOTHING_LEARNT;
    if (claimed & measured)
        return VERDICT_AGREES;
    bool untold = claimed == ORDER_UNKNOWN || measured == ORDER_UNKNOWN || measured == ORDER_EQUAL;
    return untold ? VERDICT_UNTOLD : VERDICT_DISAGREES;
}

static Order claim(Hypothesis hypothesis, double mean_variance) {
    if (hypothesis == HYPOTHESIS_MULTI_TASK)
        return ORDER_AT_MOST;
    Order order = order_of(mean_variance, 1, EXACT_TIE);
    return order == ORDER_EQUAL ? ORDER_UNKNOWN : order;
}

static const Setting *find_baseline(const Study *study, SettingList setting_list, Hypothesis hypothesis,
                                    const Setting *setting) {
    if (hypothesis == HYPOTHESIS_PREPROCESSING)
        return setting_list_find_with(setting_list, setting, KEY_PREPROCESSING, PREPROCESSING_NONE);
    bool same_network = study_dataset(study, &setting->values)->n == 1;
    return same_network ? NULL : setting_list_find_with(setting_list, setting, KEY_TASK, TASK_SINGLE);
}

static Forecast forecast(const Comparison *cell, Measure model, double tie) {
    double error = spread_mean(setting_spread(cell->setting, model));
    double baseline = spread_mean(setting_spread(cell->baseline, model));
    Order order = order_of(error, baseline, tie);
    return (Forecast){error / baseline, order, judge(order, &cell->measured[SPLIT_TRAIN])};
}

bool cell_judge(const Study *study, SettingList setting_list, Hypothesis hypothesis, const Setting *setting,
                Comparison *cell) {
    *cell =
        (Comparison){.setting = setting, .baseline = find_baseline(study, setting_list, hypothesis, setting)};
    if (!cell->baseline || !seeks_a_minimum(&setting->values))
        return false;
    int test_counts[STATE_COUNT] = {0};
    cell->mean_variance = study_mean_variance(study, &setting->values);
    cell->claimed = claim(hypothesis, cell->mean_variance);
    cell->measured[SPLIT_TRAIN] = measure(study, cell, SPLIT_TRAIN, cell->seed_counts);
    cell->measured[SPLIT_TEST] = measure(study, cell, SPLIT_TEST, test_counts);
    cell->on_paper = judge(cell->claimed, &cell->measured[SPLIT_TRAIN]);
    cell->ufm = forecast(cell, MEASURE_UFM, EXACT_TIE);
    cell->linear = forecast(cell, MEASURE_LINEAR, MEASURED_TIE);
    return true;
}

// Measured over predicted training error, averaged over the converged repeats of one network.
static double mean_miss(const Setting *setting, int target, Measure model) {
    Spread misses = {0};
    for (int i = 0; i < setting->repeat_count; i++) {
        const StudyJob *job = repeat_job(&setting->repeats[i], target);
        if (job && job->state == STATE_CONVERGED)
            spread_add(&misses, job->measures[MEASURE_TRAIN] / job->measures[model]);
    }
    return spread_mean(misses);
}

Closeness model_closeness(const Study *study, SettingList setting_list, Measure model) {
    Closeness closeness = {0};
    for (const Setting *setting = setting_list.items; setting < setting_list.items + setting_list.count;
         setting++) {
        const Settings *values = &setting->values;
        if (!seeks_a_minimum(values) || values->of[KEY_WEIGHT_DECAY] == 0)
            continue;
        int networks = values->of[KEY_TASK] == TASK_SINGLE ? study_dataset(study, values)->n : 1;
        for (int target = 0; target < networks; target++) {
            double miss = mean_miss(setting, target, model);
            closeness.count += !isnan(miss);
            closeness.close += miss >= 0.5 && miss <= 2;
        }
    }
    return closeness;
}
