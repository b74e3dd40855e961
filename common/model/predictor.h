// All that is needed to predict: the columns, and a weighted sum of models. It holds no training rows.
#ifndef UFM_MODEL_PREDICTOR_H
#define UFM_MODEL_PREDICTOR_H

#include "common/model/extras.h"
#include "common/model/model.h"

// Its outputs are the targets from `first_target` on. Each target's weights add up to 1 over the members.
typedef struct {
    Model model;
    int first_target;
    double *weights; // [outputs]
} PredictorMember;

typedef struct Predictor {
    Schema schema;
    bool has_names; // a file from PyTorch has none: its inputs go by position
    PredictorMember *members;
    int member_count;
    // Of the results that it was chosen from, so that a folder can tell whether its copy is current; or NULL.
    const char *results_digest;
    double *
        validation_mse; // [targets]: of the weighted sum, on rows that its networks did not train on; or NULL
    Extras extras;
    struct Predictor *noise; // of the intervals: it predicts how large the errors are; or NULL
} Predictor;

// Adds a member with the same weight for all of its outputs.
Status predictor_add(Predictor *predictor, const Model *model, int first_target, double weight, Arena *arena,
                     Error *error);

bool predictor_has_job(const Predictor *predictor, const char *id);

Status predictor_save(const char *path, const Predictor *predictor, Error *error);

// Also takes the file of a single model. Everything lives in the arena, and every fault is STATUS_BAD_INPUT.
Status predictor_load(const char *path, Arena *arena, Predictor *predictor, Error *error);

#endif
