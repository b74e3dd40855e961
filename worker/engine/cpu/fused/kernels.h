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
    bool half_blocks;       // with a pattern, blocks are half as deep
    const Pattern *pattern; // of the left operand as it is multiplied; NULL to skip nothing
    int rows, depth;
    Start start;
    Finish finish;
    const float *bias; // [columns], for START_BIAS
    // Shaped like the result, which FINISH_GATE zeroes wherever this is zero, and FINISH_SCALE multiplies by
    // it.
    const Matrix *gate;
    bool unrounded; // it stays float32 under PRECISION_BF16
    // Only the squares of TRIANGLE_STEP entries on a side that lie on or below the diagonal are wanted.
    bool lower_triangle;
    int first_column; // of a result that is one panel of such a triangle
} Product;

enum { TRIANGLE_STEP = 16 }; // the same for every width of vector, as the bits depend on it

// Products in bfloat16, two terms an instruction. Each operand is first rounded and packed into pairs along
// the depth, in a matrix shaped like its own.
typedef struct {
    void (*pair_rows)(const Matrix *matrix, int depth, const Matrix *paired);
    void (*pair_columns)(const Matrix *matrix, int rows, int depth, const Matrix *paired);
    void (*multiply)(const Product *product); // whose depth counts pairs
} Pairs;

// Rows of a row-major array, picked by index.
typedef struct {
    const float *data;
    int width;
    const uint32_t *indices;
    int count;
} Selection;

typedef struct {
    Selection inputs;
    int embedded;      // so many of their first columns
    Matrix parameters; // [EMBEDDING_PARAMETERS][embedded]
} Embedder;

// Rows that go through the layers together. Each block of weights is fetched once for all of them.
enum { CHUNK_ROWS = 256 };

typedef struct {
    int lanes; // floats in a vector

    // These start as guesses, which race.h fits to the processor.
    int skip_below_percent; // skipping zeros pays when fewer of the entries than this are non-zero
    bool half_blocks;       // for products that skip
    const Pairs *pairs;     // or NULL

    void (*multiply)(const Product *product);
    // The same for a result of up to QUAD columns, with START_BIAS, FINISH_STORE and nothing transposed. The
    // left operand and the result have CHUNK_ROWS rows.
    void (*multiply_head)(const Product *product);
    // Returns how many entries are non-zero. NaN is.
    size_t (*find_pattern)(const Matrix *matrix, int rows, const Pattern *pattern);
    void (*transpose_pattern)(const Pattern *pattern, int rows, int columns, const Pattern *transposed);
    void (*sum_rows)(const Matrix *matrix, int rows, Start start, float *sums);
    void (*scale)(const Matrix *matrix, int rows, float factor, const Matrix *scaled);
    void (*activate_rows)(Activation activation, const Matrix *values, int rows, const Matrix *slopes);
    void (*round_rows)(const Matrix *matrix, int rows, const Matrix *rounded); // to bfloat16

    // The rows at up to CHUNK_ROWS positions of an order. `indices` has room for CHUNK_ROWS.
    void (*shuffle)(const RowOrder *order, int first_position, int count, uint32_t *indices);
    void (*gather)(const Selection *selection, const Matrix *matrix);
    // Sets the deltas as cell_loss does, and returns the sum of the squares. `row_weights` may be NULL.
    float (*compare)(const Matrix *predictions, const Selection *targets, float scale,
                     const float *row_weights, const Matrix *deltas);

    // Fills the first layer's inputs.
    void (*embed)(const Embedder *embedder, const Matrix *columns);
    // `deltas` are those of the features, and the gradient is shaped like the parameters.
    void (*embedding_gradient)(const Embedder *embedder, const Matrix *deltas, Start start,
                               const Matrix *gradient);

    // Completes a symmetric matrix from its lower triangle.
    void (*mirror)(const Matrix *matrix, int side);
    void (*muon_blend)(const UpdateRule *rule, size_t count, const float *gradients, float *velocities,
                       float *blended);
    bool (*muon_descend)(const UpdateRule *rule, float gain, size_t count, const float *y, float *values);

    // Of a layer's weights, in `rows` rows, and its bias, which may be NULL.
    double (*sum_squares)(const Matrix *weight, int rows, const float *bias);
    bool (*update)(const UpdateRule *rule, const ParameterArrays *arrays, ParameterRun run); // as update_run
    bool (*all_finite)(size_t count, const float *values);
} Kernels;

extern const Kernels avx2_kernels, avx512_kernels; // on x86-64
extern const Kernels neon_kernels;                 // on 64-bit Arm
extern const Pairs avx512_pairs;                   // in builds with UFM_FUSED_BF16

#endif
