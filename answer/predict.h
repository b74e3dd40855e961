// Applies a predictor to rows. Each network runs on the engine that trained it, as a pack that never steps.
#ifndef UFM_ANSWER_PREDICT_H
#define UFM_ANSWER_PREDICT_H

#include "common/data/images.h"
#include "common/model/predictor.h"

typedef struct {
    int count;
    const float *cells; // [count][the schema's inputs], unless there are images
    ImageList images;
} PredictionRows;

// Is given each member's predictions [count][its outputs] for the rows from `first` on, in the data's units.
typedef struct {
    void (*take)(void *self, const PredictorMember *member, int first, int count, const double *predicted);
    void *self;
} MemberSink;

Status predictor_run_members(const Predictor *predictor, const PredictionRows *rows, MemberSink sink,
                             Error *error);

// predicted [rows][targets] becomes their weighted sum.
Status predictor_run(const Predictor *predictor, const PredictionRows *rows, double *predicted, Error *error);

// The parameters of all members, which is also about the multiply-adds that a row of columns takes.
double predictor_size(const Predictor *predictor);

#endif
