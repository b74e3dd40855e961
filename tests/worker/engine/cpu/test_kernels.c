// Single kernels against plain loops, bit for bit.
#include "common/base/arena.h"
#include "tests/worker/engine/check.h"
#include "tests/worker/engine/cpu/suite.h"
#include "worker/engine/arithmetic.h"
#include "worker/engine/cpu/fused/bf16.h"

#include <math.h>

typedef struct {
    const Kernels *kernels;
    Arena arena;
    uint64_t draws;
    bool bf16;
} Workbench;

typedef struct {
    int rows, depth, columns;
} Size;

static void *allocate(Workbench *bench, size_t count, size_t size) {
    void *memory = arena_allocate(&bench->arena, MAX(count, CACHE_LINE), size); // enough to be aligned
    if (!memory)
        abort();
    return memory;
}

// About half of the entries are zero.
static Matrix random_matrix(Workbench *bench, int rows, int columns) {
    Matrix matrix = matrix_shaped(rows, columns, bench->kernels->lanes);
    matrix.data = allocate(bench, matrix_size(&matrix), sizeof(float));
    uint64_t key = bench->draws++;
    for (int i = 0; i < rows * columns; i++)
        if (random_bits(key, i) % 2)
            *matrix_at(&matrix, i / columns, i % columns) = random_signed_unit(key, i);
    return matrix;
}

static Matrix random_operand(Workbench *bench, int rows, int columns, bool transposed) {
    return random_matrix(bench, transposed ? columns : rows, transposed ? rows : columns);
}

static float operand_at(const Workbench *bench, const Matrix *matrix, bool transposed, int row, int column) {
    float value = *matrix_at(matrix, transposed ? column : row, transposed ? row : column);
    return bench->bf16 ? round_to_bf16(value) : value;
}

static Pattern empty_pattern(Workbench *bench, int rows, int columns) {
    Pattern pattern = pattern_shaped(rows);
    pattern.words = allocate(bench, pattern_size(&pattern, columns), sizeof(uint64_t));
    return pattern;
}

static Pattern pattern_of_left(Workbench *bench, const Product *product) {
    Pattern pattern = empty_pattern(bench, product->rows, product->depth);
    if (product->left_transposed) {
        Pattern stored = empty_pattern(bench, product->depth, product->rows);
        bench->kernels->find_pattern(product->left, product->depth, &stored);
        bench->kernels->transpose_pattern(&stored, product->depth, product->rows, &pattern);
    } else {
        bench->kernels->find_pattern(product->left, product->rows, &pattern);
    }
    return pattern;
}

static float expected_entry(const Workbench *bench, const Product *product, int row, int column) {
    float sum = product->start == START_BIAS ? product->bias[column] : 0;
    if (product->start == START_RESULT)
        sum = *matrix_at(product->result, row, column);
    for (int term = 0; term < product->depth; term++)
        sum = fmaf(operand_at(bench, product->left, product->left_transposed, row, term),
                   operand_at(bench, product->right, product->right_transposed, term, column), sum);
    if (product->finish == FINISH_GATE && *matrix_at(product->gate, row, column) == 0)
        return 0;
    return product->finish == FINISH_RELU && sum < 0 ? 0 : sum;
}

static Status check_product(Workbench *bench, Product product, Size size, bool sparse, Error *error) {
    Matrix left = random_operand(bench, size.rows, size.depth, product.left_transposed);
    Matrix right = random_operand(bench, size.depth, size.columns, product.right_transposed);
    Matrix result = random_matrix(bench, size.rows, size.columns);
    Matrix gate = random_matrix(bench, size.rows, size.columns);
    float *bias = allocate(bench, result.columns, sizeof(float));
    for (int i = 0; i < size.columns; i++)
        bias[i] = (float)i / 100;
    product.left = &left;
    product.right = &right;
    product.result = &result;
    product.gate = &gate;
    product.bias = bias;
    product.rows = size.rows;
    product.depth = size.depth;
    Pattern pattern = pattern_of_left(bench, &product);
    product.pattern = sparse ? &pattern : NULL;

    int count = size.rows * size.columns;
    float *expected = allocate(bench, count, sizeof(float));
    for (int i = 0; i < count; i++)
        expected[i] = expected_entry(bench, &product, i / size.columns, i % size.columns);
    Matrix left_room = left, right_room = right;
    left_room.data = allocate(bench, matrix_size(&left), sizeof(float));
    right_room.data = allocate(bench, matrix_size(&right), sizeof(float));
    if (bench->bf16) {
        narrow_left(bench->kernels, &product, &left_room);
        multiply_narrowed(bench->kernels, &product, &left_room, &right_room);
    } else {
        bench->kernels->multiply(&product);
    }
    for (int i = 0; i < count; i++)
        REQUIRE(*matrix_at(&result, i / size.columns, i % size.columns) == expected[i], error,
                "entry (%d, %d) differs", i / size.columns, i % size.columns);
    return STATUS_OK;
}

Status test_products_are_single_chains(const Kernels *kernels, Error *error) {
    // Between them they reach every tile, and end inside, at and beyond a block and a panel of either set.
    static const Size sizes[] = {{1, 1, 1},    {11, 16, 16}, {19, 3, 40},    {8, 64, 128},
                                 {5, 131, 64}, {12, 250, 9}, {133, 66, 130}, {13, 200, 300}};
    static const Product forms[] = {
        {.start = START_BIAS, .finish = FINISH_RELU},
        {.right_transposed = true, .start = START_ZERO, .finish = FINISH_GATE},
        {.left_transposed = true, .start = START_RESULT, .finish = FINISH_STORE},
        {.half_blocks = true, .start = START_BIAS, .finish = FINISH_RELU},
        {.half_blocks = true, .right_transposed = true, .start = START_RESULT, .finish = FINISH_GATE},
        {.half_blocks = true, .left_transposed = true, .start = START_ZERO, .finish = FINISH_STORE},
    };
    for (int s = 0; s < COUNT_OF(sizes); s++)
        for (int i = 0; i < 4 * COUNT_OF(forms); i++) {
            Workbench bench = {.kernels = kernels, .bf16 = i / 2 % 2};
            bool sparse = i % 2;
            Status status = check_product(&bench, forms[i / 4], sizes[s], sparse, error);
            arena_free(&bench.arena);
            TRY_IN(status, error, "size %d, form %d, %s, %s", s, i / 4, sparse ? "sparse" : "dense",
                   bench.bf16 ? "bf16" : "fp32");
        }
    return STATUS_OK;
}

static Status check_head(Workbench *bench, Size size, Error *error) {
    Matrix left = random_matrix(bench, CHUNK_ROWS, size.depth);
    Matrix right = random_matrix(bench, size.depth, size.columns);
    Matrix result = random_matrix(bench, CHUNK_ROWS, size.columns);
    Product product = {&left,
                       &right,
                       &result,
                       .rows = size.rows,
                       .depth = size.depth,
                       .start = START_BIAS,
                       .bias = random_matrix(bench, 1, size.columns).data};
    bench->kernels->multiply_head(&product);
    for (int row = 0; row < size.rows; row++)
        for (int column = 0; column < result.columns; column++)
            REQUIRE(*matrix_at(&result, row, column) == expected_entry(bench, &product, row, column), error,
                    "entry (%d, %d) differs", row, column);
    return STATUS_OK;
}

Status test_heads_are_single_chains(const Kernels *kernels, Error *error) {
    static const Size sizes[] = {{1, 1, 1}, {17, 16, 2}, {232, 131, 3}, {CHUNK_ROWS, 300, QUAD}};
    for (int s = 0; s < COUNT_OF(sizes); s++) {
        Workbench bench = {.kernels = kernels};
        Status status = check_head(&bench, sizes[s], error);
        arena_free(&bench.arena);
        TRY_IN(status, error, "size %d", s);
    }
    return STATUS_OK;
}

Status test_shuffle_is_the_row_order(const Kernels *kernels, Error *error) {
    static const int row_counts[] = {1, 2, 63, 64, 65, 257, 1000, 10000, MAX_ROWS};
    for (int r = 0; r < COUNT_OF(row_counts); r++) {
        int rows = row_counts[r], count = MIN(rows, CHUNK_ROWS - r % 2), first = rows - count;
        RowOrder order = epoch_order(7, r, rows);
        uint32_t indices[CHUNK_ROWS];
        kernels->shuffle(&order, first, count, indices);
        for (int i = 0; i < count; i++)
            REQUIRE(indices[i] == row_order_at(&order, (uint32_t)(first + i)), error,
                    "position %d of %d rows differs", first + i, rows);
    }
    return STATUS_OK;
}
