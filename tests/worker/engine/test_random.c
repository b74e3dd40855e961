// The random streams, on which stored results depend, and the fairness of the row order.
#include "tests/worker/engine/check.h"
#include "worker/engine/engine.h"

#include <math.h>
#include <string.h>

static Status streams_are_pinned(Error *error) {
    CHECK(random_bits(0, 0) == 0xe220a8397b1dcdafu, error); // SplitMix64's first number
    CHECK(random_key(7, RANDOM_WEIGHTS, 3) == 0x5188a3cc46223348u, error);
    static const uint32_t first_rows[] = {317, 880, 223, 209, 220, 107};
    RowOrder order = epoch_order(7, 3, 1000);
    for (int i = 0; i < COUNT_OF(first_rows); i++)
        CHECK(row_order_at(&order, i) == first_rows[i], error);
    float weights[7];
    draw_initial_weights(&(Shape){{1, {1}, ARCHITECTURE_MLP}, 4, 1, 0}, 7, 1, weights);
    CHECK(weights[0] == 0x1.c95c0cp-2f && weights[6] == -0x1.904224p-1f, error);
    return STATUS_OK;
}

static Status hidden_layers_ignore_the_outputs(Error *error) {
    Shape one = {{2, {5, 4}, ARCHITECTURE_MLP}, 3, 1, 0}, three = {{2, {5, 4}, ARCHITECTURE_MLP}, 3, 3, 0};
    float of_one[64], of_three[64];
    draw_initial_weights(&one, 1, 1, of_one);
    draw_initial_weights(&three, 1, 1, of_three);
    for (size_t i = 0; i < shape_layer(&one, 2).weight_at; i++)
        CHECK(of_one[i] == of_three[i], error);
    return STATUS_OK;
}

static Status weights_fill_their_range(Error *error) {
    enum { INPUTS = 100, WIDTH = 100, COUNT = INPUTS * WIDTH };
    static float weights[COUNT + 2 * WIDTH + 1];
    draw_initial_weights(&(Shape){{1, {WIDTH}, ARCHITECTURE_MLP}, INPUTS, 1, 0}, 0, 1, weights);
    double sum = 0, squares = 0;
    for (int i = 0; i < COUNT; i++) {
        CHECK(fabsf(weights[i]) <= 0.1f, error);
        sum += weights[i];
        squares += weights[i] * weights[i];
    }
    CHECK(fabs(sum / COUNT) < 0.002 && fabs(squares / COUNT / (0.01 / 3) - 1) < 0.03, error);
    return STATUS_OK;
}

static Status order_is_a_permutation(Error *error) {
    static const int sizes[] = {1, 2, 3, 63, 64, 65, 1000, 4096, 4097, 10000};
    static bool seen[10000];
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        memset(seen, 0, sizeof seen);
        RowOrder order = epoch_order(1, i, sizes[i]);
        for (int position = 0; position < sizes[i]; position++) {
            int row = (int)row_order_at(&order, position);
            REQUIRE(row < sizes[i] && !seen[row], error, "%d rows: row %d came twice", sizes[i], row);
            seen[row] = true;
        }
    }
    return STATUS_OK;
}

enum { MOST_ROWS = 100, DRAWS_A_CELL = 100 };

// Pearson's test at five standard deviations.
static Status require_even(const int *counts, int cells, double mean, int freedom, Error *error) {
    double statistic = 0;
    for (int i = 0; i < cells; i++)
        statistic += (counts[i] - mean) * (counts[i] - mean) / mean;
    REQUIRE(statistic < freedom + 5 * sqrt(2.0 * freedom), error, "χ² is %.0f on %d degrees of freedom",
            statistic, freedom);
    return STATUS_OK;
}

// Every row is as likely at every position, and after every other row.
static Status order_is_fair_for(int rows, Error *error) {
    static int places[MOST_ROWS * MOST_ROWS], successors[MOST_ROWS * MOST_ROWS];
    memset(places, 0, sizeof places);
    memset(successors, 0, sizeof successors);
    for (int epoch = 0; epoch < DRAWS_A_CELL * rows; epoch++) {
        RowOrder order = epoch_order(0, epoch, rows);
        for (int position = 0, previous = 0; position < rows; position++) {
            int row = (int)row_order_at(&order, position);
            places[position * rows + row]++;
            if (position > 0)
                successors[previous * (rows - 1) + row - (row > previous)]++;
            previous = row;
        }
    }
    TRY_IN(require_even(places, rows * rows, DRAWS_A_CELL, rows * (rows - 1), error), error, "places");
    TRY_IN(require_even(successors, rows * (rows - 1), DRAWS_A_CELL, rows * (rows - 1), error), error,
           "successors");
    return STATUS_OK;
}

static Status order_is_fair(Error *error) {
    static const int sizes[] = {2, 5, 37, 64, MOST_ROWS};
    for (int i = 0; i < COUNT_OF(sizes); i++)
        TRY_IN(order_is_fair_for(sizes[i], error), error, "%d rows", sizes[i]);
    return STATUS_OK;
}

int main(void) {
    static const Test tests[] = {
        {"the streams are pinned", streams_are_pinned},
        {"hidden layers ignore the outputs", hidden_layers_ignore_the_outputs},
        {"weights fill their range", weights_fill_their_range},
        {"the order is a permutation", order_is_a_permutation},
        {"the order is fair", order_is_fair},
    };
    return run_tests(tests, COUNT_OF(tests));
}
