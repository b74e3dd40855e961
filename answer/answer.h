// What a sweep has found out: for each dataset a ranking, the advice, and the winner beside two baselines.
#ifndef UFM_ANSWER_ANSWER_H
#define UFM_ANSWER_ANSWER_H

#include "answer/advice.h"
#include "common/data/dataset.h"

// On the test rows. What is not known is NaN.
typedef struct {
    double networks;        // the mean of the errors of the winner's networks
    double average;         // the error of their averaged predictions, which `predict` gives
    double ridge, constant; // of ridge regression, and of predicting the mean of the training rows
    double variance;        // of the test rows or, without them at hand, of the training rows
} TestScore;

typedef struct {
    const char *name;
    const StudyDataset *dataset;
    Ranking ranking;

    // From answer_advise on.
    Advice advice;
    TestScore *scores, total; // [n], and their sum

    // Only where the output folder is at hand.
    int ridge_rows;         // that it was fitted on
    const char *no_average; // why there is none, or NULL
    const float *truth;     // [test rows][n]
    const double *predicted;
} Answer;

// A zeroed Answers is empty.
typedef struct {
    Results results;
    Study study; // its arena holds the rest too
    SettingList setting_list;
    Answer *items;
    int count;
} Answers;

// Ranks the results that the caller has put into `answers`. `source` is for the error's text.
Status answers_rank(const char *source, Answers *answers, Error *error);

// Loads and ranks. Free them after a failure too.
Status answers_load(const char *folder_or_file, Answers *answers, Error *error);
void answers_free(Answers *answers);

Status answer_advise(Answers *answers, Answer *answer, Error *error);

// These add to the scores. `predicted` [test rows][n] must last as long as the answers.
Status answer_score_baselines(Answers *answers, Answer *answer, const Samples *samples, Error *error);
void answer_score_average(Answer *answer, const double *predicted);

// Of the average where that is known, and else of the single networks.
double score_r2(TestScore score);

#endif
