// Compares best with best, on held-out rows: raw, whitened and normalized targets, and one network against
// one for each target.
#ifndef UFM_ANSWER_ADVICE_H
#define UFM_ANSWER_ADVICE_H

#include "answer/interval.h"
#include "answer/ranking.h"

// That any of a dataset's comparisons claims a difference where there is none.
#define ADVICE_RISK 0.05

typedef enum {
    APPROACH_RAW,
    APPROACH_WHITENED,
    APPROACH_NORMALIZED,
    APPROACH_MULTI,
    APPROACH_SINGLE,
    APPROACH_COUNT
} Approach;

typedef enum { DUEL_NOT_COMPARED, DUEL_TOO_FEW, DUEL_UNCLEAR, DUEL_FIRST_WINS, DUEL_SECOND_WINS } DuelResult;

typedef struct {
    Approach first, second;
    DuelResult result;
    double ratio; // the first's error over the second's; it and the rest are NaN where there is none
    Interval interval;
    double ufm_ratio;             // of the training errors that the UFM predicts for these two settings
    double ufm_small_decay_ratio; // and of those that it predicts at one and the same small decay
} Duel;

enum { DUEL_COUNT = 4 };

typedef struct {
    const RatedSetting *best[APPROACH_COUNT]; // NULL if none is complete
    Duel duels[DUEL_COUNT];
    int only_task; // that the preprocessings are compared on, if one of them lacks the other; else -1
    int units;     // of the pairing
    bool by_folds;
} Advice;

static const Key ADVISED_KEYS[] = {KEY_PREPROCESSING, KEY_TASK};

bool advice_compares(const Advice *advice, Key key);
Key approach_key(Approach approach);
int approach_value(Approach approach);

// Only settings that hold out the same rows as the winner take part.
Status advice_make(const Study *study, const Ranking *ranking, Arena *arena, Advice *advice, Error *error);

#endif
