// What an instruction set provides. The sources in kernels/ fill this table once for each set.
//
// Every sum of a product is one chain of multiply-adds in the order of its terms. So the bits do not depend
// on the tiles, on the width of a vector, or on whether terms that are zero are skipped.
#ifndef UFM_FUSED_KERNELS_H
#define UFM_FUSED_KERNELS_H

#include "worker/engine/cpu/fused/matrix.h"
#include "worker/engine/cpu/loops.h"

#include <stdbool.h>

typedef enum { START_ZERO, START_BIAS, START_RESULT } Start;
typedef enum { FINISH_STORE, FINISH_RELU, FINISH_GATE, FINISH_SCALE } Finish;

// result[rows][columns] = finish(start + left[rows][depth] × right[depth][columns])
typedef struct {
    const Matrix *left, *right, *result;
    bool left_transposed;   // `left` is stored as [depth][rows]
    bool right_transposed;  // `right` is stored as [columns][depth]
    const Pattern *pattern; // of the left operand as it is multiplied; NULL to skip nothing
    int rows, depth;
    Start start;
    Finish finish;
    const float *bias; // [columns], for START_BIAS
    // Shaped like the result, which FINISH_GATE zeroes wherever this is zero, and FINISH_SCALE multiplies by
    // it.
    const Matrix *gate;
} Product;

// A product of operands rounded to bfloat16, which it packs into `left` and `right`, shaped like its own.
typedef void MultiplyPairs(const Product *product, const Matrix *left, const Matrix *right);

// Rows of a row-major array, picked by index.
typedef struct {
    const float *data;
    int width;
    const uint32_t *indices;
    int count;
} Selection;

// Rows that go through the layers together. Each block of weights is fetched once for all of them.
enum { CHUNK_ROWS = 256 };

typedef struct {
    int lanes;              // floats in a vector
    int skip_below_percent; // skipping zeros pays when fewer of the entries than this are non-zero

    void (*multiply)(const Product *product);
    MultiplyPairs *multiply_pairs; // NULL unless kernels_with_pairs has set it
    // Returns how many entries are non-zero. NaN is.
    size_t (*find_pattern)(const Matrix *matrix, int rows, const Pattern *pattern);
    void (*transpose_pattern)(const Pattern *pattern, int rows, int columns, const Pattern *transposed);
    void (*sum_rows)(const Matrix *matrix, int rows, Start start, float *sums);
    void (*scale)(const Matrix *matrix, int rows, float factor, const Matrix *scaled);
    void (*activate_rows)(Activation activation, const Matrix *values, int rows, const Matrix *slopes);
    void (*round_rows)(const Matrix *matrix, int rows, const Matrix *rounded); // to bfloat16

    // The rows at up to CHUNK_ROWS positions of an order.
    void (*shuffle)(const RowOrder *order, int first_position, int count, uint32_t *indices);
    void (*gather)(const Selection *selection, const Matrix *matrix);
    // deltas = factor × (predictions − targets). Returns the sum of the squared differences.
    float (*compare)(const Matrix *predictions, const Selection *targets, float factor, const Matrix *deltas);

    // Of a layer's weights, in `rows` rows, and its bias.
    double (*sum_squares)(const Matrix *weight, int rows, const float *bias);
    bool (*update)(const UpdateRule *rule, const ParameterArrays *arrays); // as update_arrays
    bool (*all_finite)(size_t count, const float *values);
} Kernels;

extern const Kernels avx2_kernels, avx512_kernels;
extern MultiplyPairs *const avx512_multiply_pairs; // in builds with UFM_FUSED_BF16

#endif
