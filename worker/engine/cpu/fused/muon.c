// Y is [inputs + 1][outputs]. Its square, YᵀY or for a wide Y its YYᵀ, is symmetric, and so is any polynomial
// of that. Of such a product only the lower triangle is computed.
//
// The padding of the square matrices may hold anything where no real entry depends on it.
#include "worker/engine/cpu/fused/muon.h"

#include "worker/engine/cpu/fused/panels.h"

typedef struct {
    const Network *network;
    int rows, columns; // of Y
    int side;          // the shorter of the two
    bool wide;         // it is the rows
    bool oblong;       // enough to iterate on the square, which bfloat16 is too coarse for
} Sizes;

static Matrix in_room(const Sizes *sizes, int room, int rows, int columns) {
    Matrix matrix = matrix_shaped(rows, columns, sizes->network->kernels->lanes);
    matrix.data = sizes->network->muon_rooms[room];
    return matrix;
}

static Matrix square_in_room(const Sizes *sizes, int room) {
    return in_room(sizes, room, sizes->side, sizes->side);
}

static void multiply_symmetric(const Sizes *sizes, Product product) {
    product.rows = sizes->side;
    product.lower_triangle = true;
    product.unrounded = sizes->oblong;
    multiply_by_panels(sizes->network, &product, NULL, NULL);
    sizes->network->kernels->mirror(product.result, sizes->side);
}

static void square_of(const Sizes *sizes, const Matrix *y, const Matrix *square) {
    multiply_symmetric(sizes, (Product){y, y, square, .left_transposed = !sizes->wide,
                                        .right_transposed = sizes->wide,
                                        .depth = sizes->wide ? sizes->columns : sizes->rows});
}

// Both operands are polynomials of the same square.
static void multiply_polynomials(const Sizes *sizes, const Matrix *a, const Matrix *b, const Matrix *result) {
    multiply_symmetric(sizes, (Product){a, b, result, .left_transposed = true, .depth = sizes->side});
}

// Multiplies a matrix of `rows` rows by a square one, on Y's shorter side.
static void apply_factor(const Sizes *sizes, const Matrix *matrix, int rows, const Matrix *factor,
                         const Matrix *result) {
    Product product = {.left = sizes->wide ? factor : matrix,
                       .right = sizes->wide ? matrix : factor,
                       .result = result,
                       .rows = rows,
                       .depth = sizes->side,
                       .unrounded = sizes->oblong};
    multiply_by_panels(sizes->network, &product, NULL, NULL);
}

static void add_to_diagonal(const Sizes *sizes, const Matrix *square, float value) {
    for (int first = 0; first < sizes->side; first += square->stride) {
        float *corner = matrix_at(square, first, first);
        for (size_t i = 0, count = MIN(sizes->side - first, square->stride); i < count; i++)
            corner[i * (square->stride + 1)] += value;
    }
}

// Fills `square` as if Y were normalised, and returns the factor that would do that.
static float normalized_square(const Sizes *sizes, const Matrix *y, const Matrix *square) {
    square_of(sizes, y, square);
    float trace = 0;
    for (int first = 0; first < sizes->side; first += square->stride) {
        const float *corner = matrix_at(square, first, first);
        for (size_t i = 0, count = MIN(sizes->side - first, square->stride); i < count; i++)
            trace += corner[i * (square->stride + 1)];
    }
    float factor = muon_normalizer(trace);
    sizes->network->kernels->scale(square, sizes->side, factor * factor, square);
    return factor;
}

// Both ways to take the steps start from a Y in room 0, and return what the last Y is still to be multiplied
// by. This one is the formula as it stands.
static float iterate_on_matrix(const Sizes *sizes, Matrix *y) {
    Matrix square = square_in_room(sizes, 1), factor = square_in_room(sizes, 2);
    sizes->network->kernels->scale(y, sizes->rows, normalized_square(sizes, y, &square), y);
    for (int step = 0; step < NEWTON_SCHULZ_STEPS; step++) {
        if (step > 0)
            square_of(sizes, y, &square);
        add_to_diagonal(sizes, &square, MUON_SHIFT);
        multiply_polynomials(sizes, &square, &square, &factor);
        add_to_diagonal(sizes, &factor, MUON_LIFT);
        Matrix next = *y;
        next.data = square.data;
        apply_factor(sizes, y, sizes->rows, &factor, &next);
        square.data = y->data;
        *y = next;
    }
    return 1;
}

// With S the square and F a step's factor, the next square is F S F. So an oblong Y is needed only for the
// first square, and at the end, when it is multiplied by the product of all five factors. That product is
// taken in full: mirroring it would spread the rounding of its large entries to its small ones.
static float iterate_on_square(const Sizes *sizes, Matrix *y) {
    Matrix square = square_in_room(sizes, 1), later_factor = square_in_room(sizes, 2);
    Matrix all_factors = square_in_room(sizes, 3), spare = square_in_room(sizes, 4);
    float normalizer = normalized_square(sizes, y, &square);
    for (int step = 0; step < NEWTON_SCHULZ_STEPS; step++) {
        const Matrix *factor = step == 0 ? &all_factors : &later_factor;
        // S (S + 2 SHIFT) + SHIFT² + LIFT leaves S as it is.
        sizes->network->kernels->scale(&square, sizes->side, 1, &spare);
        add_to_diagonal(sizes, &spare, 2 * MUON_SHIFT);
        multiply_polynomials(sizes, &square, &spare, factor);
        add_to_diagonal(sizes, factor, MUON_SHIFT * MUON_SHIFT + MUON_LIFT);
        if (step < NEWTON_SCHULZ_STEPS - 1) {
            multiply_polynomials(sizes, &square, factor, &spare);
            multiply_polynomials(sizes, factor, &spare, &square);
        }
        if (step > 0) {
            Matrix so_far = all_factors;
            apply_factor(sizes, &so_far, sizes->side, factor, &spare);
            all_factors = spare;
            spare = so_far;
        }
    }
    Matrix last = in_room(sizes, 1, sizes->rows, sizes->columns);
    apply_factor(sizes, y, sizes->rows, &all_factors, &last);
    *y = last;
    return normalizer;
}

// Some entries that are consecutive both among a member's parameters and in Y.
typedef struct {
    size_t parameter, entry, count;
} Stretch;

// Gives the stretch that begins at a row of a panel of Y, and returns how many rows it has.
static int stretch_from(const NetworkLayer *layer, const Matrix *y, int panel, int row, Stretch *stretch) {
    Matrix part = matrix_panel(y, panel);
    bool is_bias = row == layer->inputs, has_gaps = part.columns < part.stride;
    int rows = is_bias || has_gaps ? 1 : layer->inputs;
    size_t in_panel = (size_t)row * part.stride;
    stretch->parameter = is_bias ? layer->bias_at + (size_t)panel * part.stride
                                 : layer->weight_at + panel * layer->gradient.weight.panel_size + in_panel;
    stretch->entry = panel * part.panel_size + in_panel;
    stretch->count = (size_t)rows * part.columns;
    return rows;
}

bool muon_update_layer(const Network *network, const NetworkLayer *layer, const UpdateRule *rule,
                       const ParameterArrays *arrays) {
    int rows = layer->inputs + 1, columns = layer->outputs;
    Sizes sizes = {network, rows, columns, MIN(rows, columns), .wide = rows < columns};
    sizes.oblong = 2 * MAX(rows, columns) >= 3 * sizes.side; // where the two ways cost about the same
    Matrix y = in_room(&sizes, 0, rows, columns);
    int panels = divide_up(y.columns, y.stride);
    Stretch run;
    for (int panel = 0; panel < panels; panel++)
        for (int row = 0; row < rows;) {
            row += stretch_from(layer, &y, panel, row, &run);
            network->kernels->muon_blend(rule, run.count, arrays->gradients + run.parameter,
                                         arrays->slots[0] + run.parameter, y.data + run.entry);
        }

    float gain = muon_gain(layer->inputs, layer->outputs);
    gain *= sizes.oblong ? iterate_on_square(&sizes, &y) : iterate_on_matrix(&sizes, &y);

    bool finite = true;
    for (int panel = 0; panel < panels; panel++)
        for (int row = 0; row < rows;) {
            row += stretch_from(layer, &y, panel, row, &run);
            finite &= network->kernels->muon_descend(rule, gain, run.count, y.data + run.entry,
                                                     arrays->values + run.parameter);
        }
    return finite;
}
