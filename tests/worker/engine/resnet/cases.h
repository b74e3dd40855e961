// Small ResNet problems on odd image sizes, made from the project's own random streams.
#ifndef UFM_TESTS_WORKER_ENGINE_RESNET_CASES_H
#define UFM_TESTS_WORKER_ENGINE_RESNET_CASES_H

#include "worker/engine/engine.h"

enum { CASE_MOMENTUM, CASE_RESIZING, CASE_USUAL_START, CASE_COUNT };
enum { MOST_ROWS = 5, MOST_OUTPUTS = 11 };

typedef struct {
    PackSpec spec; // the test rows are the training rows after the first
    MemberSpec member;
    int steps;
    uint8_t *pixels;
    float targets[MOST_ROWS * MOST_OUTPUTS];
    size_t count;                    // of floats in a state
    float *start, *state, *velocity; // the last two after case_train

    // After case_evaluate, for the test rows.
    float predictions[MOST_ROWS * MOST_OUTPUTS], features[MOST_ROWS * RESNET_FEATURES];
    double errors[MOST_OUTPUTS];
} Case;

// The Case must not move. case_destroy is due after a failure too.
Status case_create(int index, Case *problem, Error *error);
void case_destroy(Case *problem);

// Takes steps from the start if `first_step` is 0, and otherwise from the case's state and velocity.
Status case_train(Case *problem, Pack *pack, int first_step, int step_count, Error *error);
Status case_evaluate(Case *problem, Pack *pack, Error *error);

#endif
