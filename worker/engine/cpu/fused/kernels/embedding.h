// The periodic embedding, as in worker/engine/embedding.h, with an input in each lane. The backward pass
// works out the waves again, which is as fast as fetching them from L2.
#ifndef UFM_FUSED_KERNELS_EMBEDDING_H
#define UFM_FUSED_KERNELS_EMBEDDING_H

#include "worker/engine/cpu/fused/kernels/common.h"
#include "worker/engine/embedding.h"

// A feature's columns begin anywhere, so up to LANES of them may lie across two panels.
static inline int columns_in_panel(int column, int count) {
    return MIN(count, PANEL - (int)((unsigned)column % PANEL));
}

SPECIALISED void store_columns(const Matrix *matrix, int row, int column, int count, Vector values) {
    int here = columns_in_panel(column, count);
    vector_store_lanes(entry_at(matrix, row, column), first_lanes(here), values);
    if (here == count)
        return;
    _Alignas(Vector) float lanes[LANES];
    vector_store(lanes, values);
    LaneSet rest = first_lanes(count - here);
    vector_store_lanes(entry_at(matrix, row, column + here), rest, vector_load_lanes(lanes + here, rest));
}

// `lanes` is aligned. Those beyond the count become zeros.
SPECIALISED void copy_columns(const Matrix *matrix, int row, int column, int count, float *lanes) {
    int here = columns_in_panel(column, count);
    vector_store(lanes, vector_load_lanes(entry_at(matrix, row, column), first_lanes(here)));
    if (here == count)
        return;
    LaneSet rest = first_lanes(count - here);
    vector_store_lanes(lanes + here, rest, vector_load_lanes(entry_at(matrix, row, column + here), rest));
}

static inline Vector load_inputs(const Selection *inputs, int row, int first, int count) {
    const float *from = inputs->data + (size_t)inputs->indices[row] * inputs->width;
    return vector_load_lanes(from + first, first_lanes(count));
}

// One wave of LANES inputs, with its phase in turns.
typedef struct {
    Vector parts[WAVE_PARTS];
} Waves;

SPECIALISED Waves waves_at(const Matrix *parameters, int wave, int first_input) {
    Waves waves;
    UNROLLED
    for (int part = 0; part < WAVE_PARTS; part++)
        waves.parts[part] = vector_load(entry_at(parameters, wave_row(part, wave), first_input));
    waves.parts[WAVE_PHASE] = vector_multiply(waves.parts[WAVE_PHASE], vector_of(TURNS_A_RADIAN));
    return waves;
}

SPECIALISED Vector turns_of(const Waves *waves, Vector x) {
    Vector turns = vector_multiply_add(waves->parts[WAVE_FREQUENCY], x, waves->parts[WAVE_PHASE]);
    return vector_subtract(turns, vector_round(turns));
}

// Horner's rule on `count` vectors side by side, since each step must wait for the one before.
SPECIALISED void polynomials(const float *terms, int term_count, int count, const Vector *x, Vector *sums) {
    UNROLLED
    for (int i = 0; i < count; i++)
        sums[i] = vector_of(terms[0]);
    UNROLLED
    for (int term = 1; term < term_count; term++) {
        UNROLLED
        for (int i = 0; i < count; i++)
            sums[i] = vector_multiply_add(sums[i], x[i], vector_of(terms[term]));
    }
}

static const float cosine_terms[] = {COSINE_TERMS}, sine_terms[] = {SINE_TERMS};

SPECIALISED void features_of(const Waves *waves, Vector x, Vector *features) {
    Vector squares[EMBEDDING_WAVES], cosines[EMBEDDING_WAVES];
    UNROLLED
    for (int wave = 0; wave < EMBEDDING_WAVES; wave++) {
        Vector turns = turns_of(&waves[wave], x);
        squares[wave] = vector_multiply(turns, turns);
    }
    polynomials(cosine_terms, COUNT_OF(cosine_terms), EMBEDDING_WAVES, squares, cosines);
    UNROLLED
    for (int k = 0; k < EMBEDDING_FEATURES; k++) {
        features[k] = vector_of(0);
        UNROLLED
        for (int wave = 0; wave < EMBEDDING_WAVES; wave++)
            features[k] = vector_multiply_add(waves[wave].parts[WAVE_MIX + k], cosines[wave], features[k]);
    }
}

// Puts a row's inputs, as they are, in the columns from `first` on. The stores are aligned but for the first.
SPECIALISED void pass_inputs(const Selection *inputs, int row, int first, const Matrix *columns) {
    int done = MIN(inputs->width, round_up(first, LANES) - first);
    if (done > 0)
        vector_store_lanes(entry_at(columns, row, first), first_lanes(done),
                           load_inputs(inputs, row, 0, done));
    for (; done + LANES <= inputs->width; done += LANES)
        vector_store(entry_at(columns, row, first + done), load_inputs(inputs, row, done, LANES));
    if (done < inputs->width)
        vector_store(entry_at(columns, row, first + done),
                     load_inputs(inputs, row, done, inputs->width - done));
}

static void embed(const Embedder *embedder, const Matrix *shared_columns) {
    const Selection inputs = embedder->inputs;
    const Matrix columns = *shared_columns;
    int embedded = embedder->embedded;
    for (int row = 0; row < inputs.count; row++)
        pass_inputs(&inputs, row, EMBEDDING_FEATURES * embedded, &columns);
    for (int first = 0; first < embedded; first += LANES) {
        int count = MIN(embedded - first, LANES);
        Waves waves[EMBEDDING_WAVES];
        for (int wave = 0; wave < EMBEDDING_WAVES; wave++)
            waves[wave] = waves_at(&embedder->parameters, wave, first);
        for (int row = 0; row < inputs.count; row++) {
            Vector features[EMBEDDING_FEATURES];
            features_of(waves, load_inputs(&inputs, row, first, count), features);
            UNROLLED
            for (int k = 0; k < EMBEDDING_FEATURES; k++)
                store_columns(&columns, row, k * embedded + first, count, features[k]);
        }
    }
}

// The backward pass copies so many rows to L1, where all the waves read them, and takes a few at a time.
enum { STAGED_ROWS = 32, ROWS_TOGETHER = 4 };

typedef struct {
    Vector x;
    _Alignas(Vector) float deltas[EMBEDDING_FEATURES][LANES];
} StagedRow;

// The frequency's and the phase's sums still lack their constant factors.
SPECIALISED void add_to_wave_sums(const Waves *waves, const StagedRow *rows, Vector *sums) {
    Vector turns[ROWS_TOGETHER], squares[ROWS_TOGETHER], cosines[ROWS_TOGETHER], sines[ROWS_TOGETHER];
    UNROLLED
    for (int r = 0; r < ROWS_TOGETHER; r++) {
        turns[r] = turns_of(waves, rows[r].x);
        squares[r] = vector_multiply(turns[r], turns[r]);
    }
    polynomials(cosine_terms, COUNT_OF(cosine_terms), ROWS_TOGETHER, squares, cosines);
    polynomials(sine_terms, COUNT_OF(sine_terms), ROWS_TOGETHER, squares, sines);
    UNROLLED
    for (int r = 0; r < ROWS_TOGETHER; r++) {
        Vector for_cosine = vector_of(0);
        UNROLLED
        for (int k = 0; k < EMBEDDING_FEATURES; k++) {
            Vector delta = vector_load(rows[r].deltas[k]);
            sums[WAVE_MIX + k] = vector_multiply_add(delta, cosines[r], sums[WAVE_MIX + k]);
            for_cosine = vector_multiply_add(delta, waves->parts[WAVE_MIX + k], for_cosine);
        }
        Vector for_angle = vector_multiply(vector_multiply(for_cosine, turns[r]), sines[r]);
        sums[WAVE_PHASE] = vector_add(sums[WAVE_PHASE], for_angle);
        sums[WAVE_FREQUENCY] = vector_multiply_add(for_angle, rows[r].x, sums[WAVE_FREQUENCY]);
    }
}

static inline void add_staged_gradients(const Matrix *parameters, int first_input, const StagedRow *rows,
                                        int row_count, bool overwrites, const Matrix *gradient) {
    static const float factors[WAVE_PARTS] = {-RADIANS_A_TURN, -1, 1, 1, 1, 1};
    for (int wave = 0; wave < EMBEDDING_WAVES; wave++) {
        Waves waves = waves_at(parameters, wave, first_input);
        Vector sums[WAVE_PARTS];
        UNROLLED
        for (int part = 0; part < WAVE_PARTS; part++)
            sums[part] = vector_of(0);
        for (int row = 0; row < row_count; row += ROWS_TOGETHER)
            add_to_wave_sums(&waves, rows + row, sums);
        UNROLLED
        for (int part = 0; part < WAVE_PARTS; part++) {
            float *total = entry_at(gradient, wave_row(part, wave), first_input);
            Vector so_far = overwrites ? vector_of(0) : vector_load(total);
            vector_store(total, vector_multiply_add(sums[part], vector_of(factors[part]), so_far));
        }
    }
}

static void embedding_gradient(const Embedder *embedder, const Matrix *shared_deltas, Start start,
                               const Matrix *gradient) {
    const Selection inputs = embedder->inputs;
    const Matrix deltas = *shared_deltas;
    int embedded = embedder->embedded;
    StagedRow staged[STAGED_ROWS];
    for (int first = 0; first < embedded; first += LANES)
        for (int done = 0; done < inputs.count; done += STAGED_ROWS) {
            int count = MIN(embedded - first, LANES), rows = MIN(inputs.count - done, STAGED_ROWS);
            for (int row = 0; row < rows; row++) {
                staged[row].x = load_inputs(&inputs, done + row, first, count);
                UNROLLED
                for (int k = 0; k < EMBEDDING_FEATURES; k++)
                    copy_columns(&deltas, done + row, k * embedded + first, count, staged[row].deltas[k]);
            }
            memset(staged + rows, 0, (round_up(rows, ROWS_TOGETHER) - rows) * sizeof *staged);
            add_staged_gradients(&embedder->parameters, first, staged, rows, done == 0 && start == START_ZERO,
                                 gradient);
        }
}

#endif
