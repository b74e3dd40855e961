// The periodic embedding. It is float32 in every precision, up to where its results are stored.
#include "worker/engine/cuda/columns.cuh"

namespace ufm {

namespace {

// A thread takes one input of one row at a time.
template <class Stored> __global__ void embed_kernel(const GRID_CONSTANT EmbeddingPass pass) {
    size_t count = static_cast<size_t>(pass.rows) * pass.inputs, embedded = pass.embedded;
    for (size_t i = first_element(); i < count; i += element_stride()) {
        int input = static_cast<int>(i % pass.inputs);
        Stored *columns = own_array<Stored>(pass.output) + i / pass.inputs * embedded_width(&pass);
        float x = own_array<float>(pass.input)[i], features[EMBEDDING_FEATURES] = {};
        columns[EMBEDDING_FEATURES * embedded + input] = x;
        if (input >= pass.embedded)
            continue;
        for (int w = 0; w < EMBEDDING_WAVES; w++) {
            Wave wave = wave_at(own_array<float>(pass.values), pass.embedded, w, input);
            add_wave_features(&wave, x, features);
        }
        for (int k = 0; k < EMBEDDING_FEATURES; k++)
            columns[k * embedded + input] = features[k];
    }
}

using WaveSums = ColumnSums<float, WAVE_PARTS>;

static_assert(divide_up<size_t>(EMBEDDING_WAVES * MAX_WIDTH, LANES) <= MOST_PARTS, "a column is a wave");

// A thread's column is one wave of one input.
template <class Stored> __global__ void embedding_gradient_kernel(const GRID_CONSTANT EmbeddingPass pass) {
    int w = own_column() / pass.embedded, input = own_column() % pass.embedded;
    bool active = w < EMBEDDING_WAVES;
    size_t embedded = pass.embedded;
    Wave wave = active ? wave_at(own_array<float>(pass.values), pass.embedded, w, input) : Wave{};
    float own[WAVE_PARTS] = {};
    for (size_t row = own_group(); active && row < static_cast<size_t>(pass.rows); row += GROUPS) {
        const Stored *columns = own_array<Stored>(pass.output_gradient) + row * embedded_width(&pass);
        float deltas[EMBEDDING_FEATURES];
        for (int k = 0; k < EMBEDDING_FEATURES; k++)
            deltas[k] = columns[k * embedded + input];
        add_wave_gradients(&wave, own_array<float>(pass.input)[row * pass.inputs + input], deltas, own);
    }
    shared_memory<WaveSums>().add_up(own, [&](int part, float total) {
        if (active)
            own_array<Stored>(pass.gradients)[wave_row(part, w) * embedded + input] = total;
    });
}

} // namespace

void embed(void *context, const DevicePack *pack, const EmbeddingPass *pass) {
    Grid grid = {pack->spec.member_count, divide_up(static_cast<size_t>(pass->rows) * pass->inputs, THREADS),
                 0};
    launch(gpu_of(context), FOR_STORED(pass->output, embed_kernel), grid, *pass);
}

void embedding_gradient(void *context, const DevicePack *pack, const EmbeddingPass *pass) {
    launch(gpu_of(context), FOR_STORED(pass->output, embedding_gradient_kernel),
           column_grid(*pack, EMBEDDING_WAVES * pass->embedded, sizeof(WaveSums)), *pass);
}

} // namespace ufm
