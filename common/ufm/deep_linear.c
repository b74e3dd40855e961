// B is kept as Σ p_i v_iᵀ, for orthonormal directions v_i of the targets. The penalty is concave in each
// ‖p_i‖², so it lies below its tangent, and the tangent is a ridge penalty of λ‖p_i‖^(2/L − 2). Solving those
// ridge regressions, and turning the directions to suit them, therefore lowers the objective at every step.
#include "common/ufm/deep_linear.h"

#include "common/base/macros.h"
#include "common/ufm/linear.h"

#include <math.h>
#include <string.h>

enum { MOST_STEPS = 1000, MOST_ESCAPES = 8, SORTING_SWEEPS = 8, BISECTIONS = 24 };

static const double NEGLIGIBLE = 1e-14; // of the targets' total variance, as a change of the objective
static const double DROPPED = INFINITY; // the ridge of a direction that is not fitted
static const double LEAST_DECAY = 1e-30, MOST_DECAY = 1e30;

typedef struct {
    double vector[MOST_MODELLED_TARGETS];
    double cross[MOST_MODELLED_INPUTS]; // of the targets along it with each axis of the inputs
    double ridge;                       // its weights are cross / (variances + ridge)
} Direction;

typedef struct {
    const Moments *moments;
    DecayedNetwork network;
    double total_variance;
    Direction directions[MOST_MODELLED_TARGETS];
} Descent;

DecayedNetwork decayed_network(const Architecture *architecture, double decay) {
    DecayedNetwork network = {decay, architecture->depth + 1, MOST_MODELLED_TARGETS};
    for (int layer = 0; layer < architecture->depth; layer++)
        network.most_rank = MIN(network.most_rank, architecture->widths[layer]);
    return network;
}

typedef struct {
    double gain;       // how far it lowers the objective below that of predicting the mean
    double next_ridge; // that of the tangent at these weights
} Regression;

static Regression regress(const Descent *descent, const Direction *direction, double ridge) {
    const Moments *moments = descent->moments;
    double squared_size = 0, fitted = 0;
    for (int axis = 0; axis < moments->inputs && ridge != DROPPED; axis++) {
        double weight = direction->cross[axis] / (moments->variances[axis] + ridge);
        squared_size += weight * weight;
        fitted += weight * (direction->cross[axis] - weight * moments->variances[axis] / 2);
    }
    if (squared_size == 0)
        return (Regression){0, DROPPED};
    int matrices = descent->network.matrices;
    double cost_of_a_layer = descent->network.decay * pow(squared_size, 1.0 / matrices);
    return (Regression){fitted - matrices * cost_of_a_layer / 2, cost_of_a_layer / squared_size};
}

static void rotate(double *a, double *b, int count, double cosine, double sine) {
    for (int i = 0; i < count; i++) {
        double old_a = a[i];
        a[i] = cosine * old_a + sine * b[i];
        b[i] = cosine * b[i] - sine * old_a;
    }
}

// Turns two directions in their plane, to where regressions with these ridges fit most: a Jacobi rotation.
static void turn_pair(const Moments *moments, Direction *a, double ridge_a, Direction *b, double ridge_b) {
    double along = 0, across = 0;
    for (int axis = 0; axis < moments->inputs; axis++) {
        double variance = moments->variances[axis];
        double preference = 1 / (variance + ridge_a) - 1 / (variance + ridge_b);
        along += preference * (a->cross[axis] * a->cross[axis] - b->cross[axis] * b->cross[axis]);
        across += preference * 2 * a->cross[axis] * b->cross[axis];
    }
    double angle = atan2(across, along) / 2, cosine = cos(angle), sine = sin(angle);
    rotate(a->vector, b->vector, moments->targets, cosine, sine);
    rotate(a->cross, b->cross, moments->inputs, cosine, sine);
}

// Begins with the principal directions of the least-squares fit, the largest first.
static void start_descent(const Moments *moments, DecayedNetwork network, Descent *descent) {
    int n = moments->targets;
    *descent = (Descent){moments, network, .total_variance = 0};
    Direction *directions = descent->directions;
    for (int i = 0; i < n; i++) {
        descent->total_variance += moments->target_covariance[i * n + i];
        directions[i].vector[i] = 1;
        memcpy(directions[i].cross, moments->cross + i * moments->inputs, sizeof(double) * moments->inputs);
    }
    for (int sweep = 0; sweep < SORTING_SWEEPS; sweep++)
        for (int i = 0; i < n; i++)
            for (int j = i + 1; j < n; j++)
                turn_pair(moments, &directions[i], 0, &directions[j], DROPPED);
}

// Only the first `rank` directions may be fitted.
static void descend(Descent *descent, int rank) {
    Direction *directions = descent->directions;
    double last_gain = -INFINITY;
    for (int step = 0; step < MOST_STEPS; step++) {
        double gain = 0;
        for (int i = 0; i < rank; i++) {
            Regression regression = regress(descent, &directions[i], directions[i].ridge);
            gain += regression.gain;
            directions[i].ridge = regression.next_ridge;
        }
        for (int i = 0; i < descent->moments->targets; i++)
            for (int j = i + 1; j < descent->moments->targets; j++)
                if (directions[i].ridge != directions[j].ridge)
                    turn_pair(descent->moments, &directions[i], directions[i].ridge, &directions[j],
                              directions[j].ridge);
        if (gain - last_gain <= NEGLIGIBLE * descent->total_variance)
            return;
        last_gain = gain;
    }
}

// Inputs of different sizes give a direction several local minima: large weights on a small input, or small
// ones on a large input. This tries ridges of every size, and says whether one did better.
static bool escape_local_minimum(const Descent *descent, Direction *direction) {
    const Moments *moments = descent->moments;
    double old_ridge = direction->ridge, best_gain = regress(descent, direction, old_ridge).gain;
    if (best_gain < 0) {
        direction->ridge = DROPPED;
        best_gain = 0;
    }
    double least = moments->variances[moments->inputs - 1] / 64, most = moments->variances[0] * 64;
    for (int doublings = 0; ldexp(least, doublings) < most; doublings++) {
        double ridge = ldexp(least, doublings), gain = regress(descent, direction, ridge).gain;
        if (gain > best_gain + NEGLIGIBLE * descent->total_variance) {
            direction->ridge = ridge;
            best_gain = gain;
        }
    }
    return direction->ridge != old_ridge;
}

static double descent_mse(const Descent *descent) {
    const Moments *moments = descent->moments;
    int n = moments->targets;
    double residuals[MOST_MODELLED_TARGETS * MOST_MODELLED_TARGETS];
    memcpy(residuals, moments->target_covariance, sizeof(double) * n * n);
    for (int axis = 0; axis < moments->inputs; axis++) {
        double variance = moments->variances[axis], weights[MOST_MODELLED_TARGETS] = {0};
        for (const Direction *direction = descent->directions; direction < descent->directions + n;
             direction++)
            for (int i = 0; i < n; i++)
                weights[i] += direction->vector[i] * direction->cross[axis] / (variance + direction->ridge);
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++)
                residuals[i * n + j] += weights[i] * weights[j] * variance -
                                        weights[i] * moments->cross[j * moments->inputs + axis] -
                                        weights[j] * moments->cross[i * moments->inputs + axis];
    }
    return reported_mse(residuals, moments->error_map, n);
}

static DeepLinearFit describe(const Descent *descent) {
    DeepLinearFit fit = {descent->total_variance / 2, descent_mse(descent), .rank = 0};
    double least_gain = INFINITY;
    for (int i = 0; i < descent->moments->targets; i++) {
        const Direction *direction = &descent->directions[i];
        double gain = regress(descent, direction, direction->ridge).gain;
        fit.objective -= gain;
        if (gain <= NEGLIGIBLE * descent->total_variance)
            continue;
        fit.rank++;
        if (gain < least_gain) {
            least_gain = gain;
            memcpy(fit.weakest, direction->vector, sizeof fit.weakest);
        }
    }
    return fit;
}

// From least squares, cut to that rank.
static DeepLinearFit fit_from_rank(const Descent *start, int rank) {
    Descent descent = *start;
    for (int i = rank; i < start->moments->targets; i++)
        descent.directions[i].ridge = DROPPED;
    bool escaped = true;
    for (int escapes = 0; escaped && escapes < MOST_ESCAPES; escapes++) {
        descend(&descent, rank);
        escaped = false;
        for (int i = 0; i < rank; i++)
            escaped |= escape_local_minimum(&descent, &descent.directions[i]);
    }
    return describe(&descent);
}

DeepLinearFit deep_linear_fit(const Moments *moments, DecayedNetwork network) {
    Descent start;
    start_descent(moments, network, &start);
    int most_rank = MIN(moments->targets, network.most_rank);
    DeepLinearFit best = fit_from_rank(&start, most_rank);
    if (network.matrices == 2) // the penalty is convex
        return best;
    for (int rank = MIN(best.rank + 1, most_rank - 1); rank > 0; rank--) {
        DeepLinearFit fit = fit_from_rank(&start, rank);
        if (fit.objective < best.objective)
            best = fit;
    }
    return best;
}

// A direction has no sign of its own, so its largest entry is made positive.
static void orient(const double *vector, int n, double *oriented) {
    int largest = 0;
    for (int i = 1; i < n; i++)
        if (fabs(vector[i]) > fabs(vector[largest]))
            largest = i;
    for (int i = 0; i < n; i++)
        oriented[i] = (vector[largest] < 0 ? -vector[i] : vector[i]) + 0.0; // no minus zero
}

LostDirection deep_linear_lost_direction(const Moments *moments, DecayedNetwork network, int rank) {
    LostDirection lost = {.decay = 0};
    double kept_at = LEAST_DECAY, lost_at = MOST_DECAY;
    for (int i = 0; i < BISECTIONS; i++) {
        network.decay = sqrt(kept_at * lost_at);
        DeepLinearFit fit = deep_linear_fit(moments, network);
        if (fit.rank < rank) {
            lost_at = network.decay;
        } else {
            lost.decay = kept_at = network.decay;
            orient(fit.weakest, moments->targets, lost.direction);
        }
    }
    return lost;
}
