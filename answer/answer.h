// What a sweep has found out: for each dataset a ranking, the advice, and a predictor beside two baselines.
#ifndef UFM_ANSWER_ANSWER_H
#define UFM_ANSWER_ANSWER_H

#include "answer/advice.h"
#include "answer/prediction_interval.h"
#include "answer/ridge.h"
#include "answer/source.h"
#include "common/model/predictor.h"

// On the test rows. What is not known is NaN.
typedef struct {
    double networks;        // the mean of the errors of the winner's networks
    double average;         // the error of what `predict` gives
    double ridge, constant; // of ridge regression, and of predicting the mean of the training rows
    double variance;        // of the test rows or, without them at hand, of the training rows
} TestScore;

// The networks of one setting in the predictor.
typedef struct {
    const Setting *setting; // NULL for ridge regression
    double weight;          // the mean of the next
    double *target_weights; // [n]
} AnswerMember;

typedef struct {
    const char *name;
    const StudyDataset *dataset;
    Ranking ranking;

    // From answer_advise on.
    Advice advice;
    TestScore *scores, total; // [n], and their sum

    // Only where the output folder is at hand.
    const DatasetInfo *info;
    Predictor predictor;   // from answer_find_predictor on; until then it has no members
    AnswerMember *members; // the heaviest first
    int member_count;
    const Ridge *ridge;              // once it has been fitted
    const char *no_average;          // why the predictor has no test error, or NULL
    const double *truth, *predicted; // [test rows][n], in the data's units; a truth may be NaN
    SizedPredictions intervals;      // of the test rows; its sizes are NULL if there are none
} Answer;

// A zeroed Answers is empty. It must not be moved.
typedef struct {
    ReadFolder folder;
    JobSource source;
    Results results;
    Study study; // its arena holds the rest too
    SettingList setting_list;
    Answer *items;
    int count;
} Answers;

// Ranks the results that the caller has put into `answers`. `source` is for the error's text.
Status answers_rank(const char *source, Answers *answers, Error *error);

// These load and rank. Free the answers after a failure too.
Status answers_load(const char *folder_or_file, Answers *answers, Error *error);
Status answers_of_source(JobSource source, Answers *answers, Error *error);
void answers_free(Answers *answers);

// The answer for the dataset of that name, which may be NULL if there is only one.
Status answers_choose(Answers *answers, const char *name, Answer **answer, Error *error);

Status answer_advise(Answers *answers, Answer *answer, Error *error);

// Sets `total` from the scores.
void answer_add_up(Answer *answer);

// Of the predictor where that is known, and else of the single networks. NaN for a constant target.
double score_r2(TestScore score);

// Of one target, or averaged over ALL_TARGETS that vary.
double answer_r2(const Answer *answer, int target);

// Likewise, of an ensemble on the validation rows.
double answer_validation_r2(const Answer *answer, int target);

#endif
