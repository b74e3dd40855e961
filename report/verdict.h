// A cell sets a setting against its baseline, seed by seed: multi-task against summed single-task, or
// preprocessed against raw targets. The paper's hypothesis and the UFM's prediction are judged apart.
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

typedef enum { VERDICT_AGREES, VERDICT_DISAGREES, VERDICT_UNTOLD, VERDICT_COUNT } Verdict;

typedef struct {
    Spread ratio; // the setting's error over the baseline's, for every seed that both finished
    Order order;
    const char *finding; // the order in a word, or why there is none
} Measurement;

typedef struct {
    const Setting *setting, *baseline;
    double mean_variance, ufm_ratio;
    int seed_counts[STATE_COUNT];
    Order claimed, predicted;
    Measurement measured[DATA_SPLITS];
    Verdict on_paper, on_ufm; // by the training error, which is what both speak of
} Comparison;

// The key in which a cell's two settings differ.
Key hypothesis_key(Hypothesis hypothesis);
const char *hypothesis_statement(Hypothesis hypothesis);

// False if the hypothesis gives the setting no baseline in this sweep.
bool cell_judge(const Study *study, SettingList setting_list, Hypothesis hypothesis, const Setting *setting,
                Comparison *cell);

const char *order_name(Order order);
const char *verdict_name(Verdict verdict);

#endif
