// The kernels that touch the dataset: choosing a batch's rows, copying its inputs and comparing with its
// targets. Masked loads read the caller's arrays in place, so the path keeps no copy of them.
#ifndef UFM_FUSED_KERNELS_BATCH_H
#define UFM_FUSED_KERNELS_BATCH_H

#include "worker/engine/cpu/fused/kernels/common.h"
#include "worker/engine/loss.h"

// Works on whole vectors, so `values` has room for the count rounded up.
static inline void scramble_all(const RowOrder *shared, int count, uint32_t *values) {
    RowOrder order = *shared; // a copy, which `values` cannot alias, lets the compiler vectorise
    for (int i = 0; i < round_up(count, LANES); i++)
        values[i] = row_order_scramble(&order, values[i]);
}

static inline int find_outside(const uint32_t *values, int count, uint32_t rows, uint32_t *places) {
    int found = 0;
    for (int i = 0; i < count; i++) {
        places[found] = (uint32_t)i;
        found += values[i] >= rows;
    }
    return found;
}

// row_order_at for many positions. Its loop would be an unpredictable branch a row; here each further pass
// scrambles all the values that still lie outside the rows.
static void shuffle(const RowOrder *order, int first_position, int count, uint32_t *indices) {
    uint32_t values[CHUNK_ROWS], places[CHUNK_ROWS], rows = order->rows;
    for (int i = 0; i < round_up(count, LANES); i++)
        indices[i] = (uint32_t)(first_position + i);
    scramble_all(order, count, indices);
    count = find_outside(indices, count, rows, places);
    for (int i = 0; i < round_up(count, LANES); i++)
        values[i] = i < count ? indices[places[i]] : 0;
    while (count > 0) {
        scramble_all(order, count, values);
        size_t outside = 0;
        for (int i = 0; i < count; i++) {
            uint32_t value = values[i], place = places[i];
            indices[place] = value;
            values[outside] = value;
            places[outside] = place;
            outside += value >= rows;
        }
        count = (int)outside;
    }
}

// The selection is as wide as the matrix without its padding.
static void gather(const Selection *shared, const Matrix *matrix) {
    Selection selection = *shared;
    size_t stride = matrix->stride;
    for (int column = 0; column < selection.width; column += LANES) {
        LaneSet lanes = first_lanes(MIN(selection.width - column, LANES));
        const float *from = selection.data + column;
        float *to = entry_at(matrix, 0, column);
        UNROLLED_BY_FOUR
        for (int row = 0; row < selection.count; row++, to += stride)
            vector_store(to,
                         vector_load_lanes(from + (size_t)selection.indices[row] * selection.width, lanes));
    }
}

// cell_loss in every lane, which the compiler turns into a few vector instructions if the loop stays a loop.
SPECIALISED Vector compare_lanes(const float *restrict predictions, Vector targets, float scale,
                                 float *restrict deltas) {
    _Alignas(Vector) float target[LANES], squares[LANES];
    vector_store(target, targets);
    NOT_UNROLLED
    for (int i = 0; i < LANES; i++) {
        CellLoss loss = cell_loss(predictions[i], target[i], scale);
        squares[i] = loss.square;
        deltas[i] = loss.gradient;
    }
    return vector_load(squares);
}

// The targets may be narrower than the matrices, whose other predictions are then zero.
static float compare(const Matrix *predictions, const Selection *shared, float scale,
                     const float *row_weights, const Matrix *deltas) {
    Selection targets = *shared;
    size_t stride = predictions->stride;
    Vector squares = vector_of(0);
    for (int column = 0; column < predictions->columns; column += LANES) {
        int first = MIN(column, targets.width);
        LaneSet lanes = first_lanes(MIN(targets.width - first, LANES));
        const float *predicted = entry_at(predictions, 0, column);
        float *delta = entry_at(deltas, 0, column);
        UNROLLED_BY_FOUR
        for (int row = 0; row < targets.count; row++) {
            size_t source = targets.indices[row];
            Vector target = vector_load_lanes(targets.data + source * targets.width + first, lanes);
            float own_scale = row_weights ? scale * row_weights[source] : scale;
            squares = vector_add(
                squares, compare_lanes(predicted + row * stride, target, own_scale, delta + row * stride));
        }
    }
    return sum_of_lanes(squares);
}

#endif
