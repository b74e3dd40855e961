// The models that read inputs, against closed forms and against gradient descent on every layer.
#include "common/base/macros.h"
#include "common/network/random.h"
#include "common/ufm/linear.h"
#include "common/ufm/relu_layer.h"
#include "tests/common/ufm/problem.h"

#include <math.h>
#include <string.h>

enum { M = 200, D = 3, N = 3, MOST_MATRICES = 4 };

typedef struct {
    float x[M][D], y[M][N];
    Arena arena;
} Table;

static void draw_table(uint64_t seed, Table *table) {
    *table = (Table){.arena = {0}};
    for (int row = 0; row < M; row++) {
        float *x = table->x[row];
        for (int i = 0; i < D; i++)
            x[i] = 2 * random_signed_unit(seed, row * D + i) + (i ? x[i - 1] / 2 : 1);
        for (int target = 0; target < N; target++) {
            table->y[row][target] = 3 + random_signed_unit(seed + 100, row * N + target) / 4;
            for (int i = 0; i < D; i++)
                table->y[row][target] += x[i] * random_signed_unit(seed + 200, target * D + i);
        }
    }
}

static TrainingRows rows_of(const Table *table, int inputs, int targets) {
    return (TrainingRows){{table->x[0], M, inputs, D}, {table->y[0], M, targets, N}, NULL};
}

static Moments moments_of(Table *table, int inputs, int targets) {
    Moments moments;
    Error error;
    assert_int_equal(moments_measure(rows_of(table, inputs, targets), &table->arena, &moments, &error),
                     STATUS_OK);
    return moments;
}

typedef struct {
    double at[D][D];
} Square;

static Square product(const Square *factors, int count) {
    Square result = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    for (int k = 0; k < count; k++) {
        Square left = result;
        for (int i = 0; i < D; i++)
            for (int j = 0; j < D; j++)
                result.at[i][j] = left.at[i][0] * factors[k].at[0][j] + left.at[i][1] * factors[k].at[1][j] +
                                  left.at[i][2] * factors[k].at[2][j];
    }
    return result;
}

static Square transposed(Square square) {
    Square result;
    for (int i = 0; i < D * D; i++)
        result.at[i / D][i % D] = square.at[i % D][i / D];
    return result;
}

// One step of gradient descent on a network of square layers. Gives the objective and the error before it.
static DeepLinearFit step_layers(const double *joint, DecayedNetwork network, Square *layers) {
    Square map = product(layers, network.matrices), slope, old[MOST_MATRICES];
    DeepLinearFit fit = {.mse = 0};
    for (int j = 0; j < N; j++) {
        fit.mse += joint[(D + j) * (D + N) + D + j];
        for (int i = 0; i < D; i++) {
            const double *of_input = joint + i * (D + N);
            slope.at[i][j] = of_input[0] * map.at[0][j] + of_input[1] * map.at[1][j] +
                             of_input[2] * map.at[2][j] - of_input[D + j];
            fit.mse += map.at[i][j] * (slope.at[i][j] - of_input[D + j]);
        }
    }
    fit.objective = fit.mse / 2;
    memcpy(old, layers, sizeof old);
    for (int k = 0; k < network.matrices; k++) {
        Square chain[] = {transposed(product(old, k)), slope,
                          transposed(product(old + k + 1, network.matrices - k - 1))};
        Square gradient = product(chain, 3);
        for (int i = 0; i < D * D; i++) {
            double weight = old[k].at[i / D][i % D];
            fit.objective += network.decay * weight * weight / 2;
            layers[k].at[i / D][i % D] -= 0.04 * (gradient.at[i / D][i % D] + network.decay * weight);
        }
    }
    return fit;
}

static void no_trained_network_gets_lower_and_most_get_as_low(void **state) {
    (void)state;
    int as_low = 0, cases = 12, ranks_seen[N + 1] = {0};
    for (int i = 0; i < cases; i++) {
        Table table;
        draw_table(i, &table);
        Moments moments = moments_of(&table, D, N);
        DecayedNetwork network = {i % 2 ? 0.3 : 0.05, 2 + i % 3, N};
        DeepLinearFit fit = deep_linear_fit(&moments, network), trained;
        TrainingRows rows = rows_of(&table, D, N);
        double *joint;
        Error error;
        assert_int_equal(joint_covariance(rows.inputs, rows.targets, &table.arena, &joint, &error),
                         STATUS_OK);
        Square layers[MOST_MATRICES];
        for (int k = 0; k < MOST_MATRICES; k++)
            layers[k] = product(NULL, 0);
        for (int step = 0; step < 6000; step++)
            trained = step_layers(joint, network, layers);
        assert_true(fit.objective <= trained.objective + 1e-9);
        if (trained.objective < fit.objective + 1e-6) {
            ASSERT_CLOSE(fit.mse, trained.mse, 1e-3);
            as_low++;
            ranks_seen[fit.rank]++;
        }
        arena_free(&table.arena);
    }
    assert_true(as_low >= cases * 2 / 3 && ranks_seen[1] && ranks_seen[2] && ranks_seen[3]);
}

// With one input and one target, b ↦ sb²/2 − cb + (λL/2) b^(2/L) touches 0 at a decay that can be written
// down.
static void one_direction_is_lost_where_its_gain_ends(void **state) {
    (void)state;
    Table table;
    draw_table(1, &table);
    Moments moments = moments_of(&table, 1, 1);
    double s = moments.variances[0], c = fabs(moments.cross[0]);
    for (int matrices = 2; matrices <= 6; matrices++) {
        double q = 2.0 / matrices, b = 2 * c * (1 - q) / (s * (2 - q));
        double decay = matrices == 2 ? c : q * (c * b - s * b * b / 2) / pow(b, q);
        DecayedNetwork network = {0, matrices, N};
        ASSERT_CLOSE(deep_linear_lost_direction(&moments, network, 1).decay, decay, 5e-3);
        assert_true(deep_linear_lost_direction(&moments, network, 2).decay == 0);
    }
    arena_free(&table.arena);
}

// The first input is tiny and explains everything; the second is cheap and explains most. Least squares lies
// in the basin of the first.
static void a_cheap_input_wins_over_a_better_one_that_costs_more(void **state) {
    (void)state;
    Table table;
    draw_table(2, &table);
    for (int row = 0; row < M; row++) {
        table.x[row][0] = table.y[row][0] * 1e-3f;
        table.x[row][1] = table.y[row][0] + random_signed_unit(7, row) / 2;
    }
    Moments both = moments_of(&table, 2, 1);
    DeepLinearFit fit = deep_linear_fit(&both, (DecayedNetwork){4e-3, 8, N});
    assert_int_equal(fit.rank, 1);
    assert_true(fit.mse > 0.05);
    assert_true(fit.objective < 0.9 * 4e-3 * 4 * pow(1e3, 0.25)); // the price of a weight of 1,000
    arena_free(&table.arena);
}

static void constant_and_repeated_inputs_change_nothing_without_decay(void **state) {
    (void)state;
    Table table;
    draw_table(3, &table);
    for (int row = 0; row < M; row++) {
        table.x[row][1] = table.x[row][0];
        table.x[row][2] = 1e6f;
    }
    Moments one = moments_of(&table, 1, N), all = moments_of(&table, D, N);
    DecayedNetwork network = {0, 3, N};
    ASSERT_CLOSE(deep_linear_fit(&all, network).mse, deep_linear_fit(&one, network).mse, 1e-8);
    assert_int_equal(deep_linear_fit(&all, network).rank, 1);
    arena_free(&table.arena);
}

static void a_narrow_layer_bounds_the_rank(void **state) {
    (void)state;
    Table table;
    draw_table(4, &table);
    Moments moments = moments_of(&table, D, N);
    Architecture architecture = {3, {8, 2, 8}, ARCHITECTURE_MLP};
    assert_int_equal(deep_linear_fit(&moments, decayed_network(&architecture, 1e-6)).rank, 2);
    arena_free(&table.arena);
}

// With one input the units lie on a circle, and coordinate descent solves the lasso on all of them.
static double lasso_mse(const Table *table, double decay) {
    enum { ANGLES = 60, SWEEPS = 1000 };
    static double outputs[ANGLES][M];
    double weights[ANGLES] = {0}, variances[ANGLES], residuals[M], mean = 0;
    for (int row = 0; row < M; row++)
        mean += table->y[row][0] / M;
    for (int row = 0; row < M; row++)
        residuals[row] = table->y[row][0] - mean;
    for (int k = 0; k < ANGLES; k++) {
        double angle = 2 * M_PI * k / ANGLES, sum = 0;
        for (int row = 0; row < M; row++)
            sum += outputs[k][row] = fmax(cos(angle) * table->x[row][0] + sin(angle), 0);
        for (int row = 0; row < M; row++)
            outputs[k][row] -= sum / M;
        variances[k] = dot_product(outputs[k], outputs[k], M) / M + 1e-12;
    }
    for (int step = 0; step < SWEEPS * ANGLES; step++) {
        int k = step % ANGLES;
        double variance = variances[k];
        double pull = dot_product(outputs[k], residuals, M) / M + variance * weights[k];
        double change = copysign(fmax(fabs(pull) - decay, 0), pull) / variance - weights[k];
        weights[k] += change;
        for (int row = 0; row < M && change != 0; row++)
            residuals[row] -= change * outputs[k][row];
    }
    return dot_product(residuals, residuals, M) / M;
}

static void the_relu_layer_fits_a_bend_at_its_price(void **state) {
    (void)state;
    Table table = {.arena = {0}};
    for (int row = 0; row < M; row++) {
        table.x[row][0] = (float)(row - M / 2.0) / 50;
        table.y[row][0] = fmaxf(table.x[row][0], 0);
    }
    Moments moments = moments_of(&table, 1, 1);
    double variance = moments.target_covariance[0], mse;
    Error error;
    DecayedNetwork network = {0.02, 2, N};
    assert_int_equal(relu_layer_mse(rows_of(&table, 1, 1), &moments, network, &mse, &error), STATUS_OK);
    ASSERT_CLOSE(mse, lasso_mse(&table, network.decay), 0.05);
    assert_true(deep_linear_fit(&moments, network).mse > 10 * mse);
    network = (DecayedNetwork){5, 4, N};
    assert_int_equal(relu_layer_mse(rows_of(&table, 1, 1), &moments, network, &mse, &error), STATUS_OK);
    ASSERT_CLOSE(mse, variance, 1e-9);
    arena_free(&table.arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_trained_network_gets_lower_and_most_get_as_low),
        cmocka_unit_test(one_direction_is_lost_where_its_gain_ends),
        cmocka_unit_test(a_cheap_input_wins_over_a_better_one_that_costs_more),
        cmocka_unit_test(constant_and_repeated_inputs_change_nothing_without_decay),
        cmocka_unit_test(a_narrow_layer_bounds_the_rank),
        cmocka_unit_test(the_relu_layer_fits_a_bend_at_its_price),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
