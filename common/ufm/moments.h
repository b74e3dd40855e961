// The second moments of a job's inputs and targets, which is all that a linear map of them can use.
#ifndef UFM_THEORY_MOMENTS_H
#define UFM_THEORY_MOMENTS_H

#include "common/ufm/spectrum.h"

#include <stdbool.h>

// The models that read inputs take no more than these, so that they cost little beside any training.
enum { MOST_MODELLED_INPUTS = 128, MOST_MODELLED_TARGETS = 16 };

// As a network trains on them. Every value is finite.
typedef struct {
    Columns inputs, targets;
    const double *error_map; // [n][n]: turns a residual into reported units; or NULL
} TrainingRows;

// The inputs are taken along their principal axes, where their covariance is diagonal.
typedef struct {
    int inputs, targets;
    double *axes;              // [inputs][inputs], one a row
    double *variances;         // [inputs]: along each axis, descending and positive
    double *cross;             // [targets][inputs]: the covariance of each target with each axis
    double *target_covariance; // [targets][targets]
    const double *error_map;
} Moments;

static inline bool can_be_modelled(int inputs, int targets) {
    return inputs >= 1 && inputs <= MOST_MODELLED_INPUTS && targets <= MOST_MODELLED_TARGETS;
}

Status moments_measure(TrainingRows rows, Arena *arena, Moments *moments, Error *error);

// Of the columns of `left` followed by those of `right`, divided by the number of rows.
Status joint_covariance(Columns left, Columns right, Arena *arena, double **covariance, Error *error);

// The MSE in reported units, from the covariance [n][n] of the residuals as they are trained on.
double reported_mse(const double *residual_covariance, const double *error_map, int n);

#endif
