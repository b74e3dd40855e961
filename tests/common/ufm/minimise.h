// The paper's equation 1, and a numerical minimisation of it that knows nothing of eigenvalues.
#ifndef UFM_TESTS_COMMON_UFM_MINIMISE_H
#define UFM_TESTS_COMMON_UFM_MINIMISE_H

#include "tests/common/ufm/problem.h"

typedef struct {
    int n, width;
    UfmDecays decays;
    double y[MOST_TARGETS][ROWS]; // as trained on
    double w[MOST_TARGETS][MOST_FEATURES], h[MOST_FEATURES][ROWS], b[MOST_TARGETS];
} Fit;

double fit_residual(const Fit *fit, int target, int row);
double fit_squared_weight_norm(const Fit *fit);  // ‖W‖²
double fit_squared_feature_norm(const Fit *fit); // ‖H‖²/M
double fit_loss(const Fit *fit);

// Sets w, h and b, from a start that the problem draws.
void fit_minimise(Fit *fit, Problem *problem);

#endif
