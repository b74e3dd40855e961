#include "worker/engine/cpu/embedding.h"

#include "worker/engine/embedding.h"

static void embed_row(const EmbeddingPass *pass, const float *parameters, const float *x, float *columns) {
    size_t embedded = pass->embedded;
    for (int i = 0; i < pass->embedded; i++) {
        float features[EMBEDDING_FEATURES] = {0};
        for (int w = 0; w < EMBEDDING_WAVES; w++) {
            Wave wave = wave_at(parameters, pass->embedded, w, i);
            add_wave_features(&wave, x[i], features);
        }
        for (int k = 0; k < EMBEDDING_FEATURES; k++)
            columns[k * embedded + i] = features[k];
    }
    memcpy(columns + EMBEDDING_FEATURES * embedded, x, pass->inputs * sizeof *x);
}

void cpu_embed(void *context, const DevicePack *pack, const EmbeddingPass *pass) {
    (void)context;
    for (int m = 0; m < pack->spec.member_count; m++)
        for (size_t row = 0; row < (size_t)pass->rows; row++)
            embed_row(pass, tensor_of(pass->values, m), tensor_of(pass->input, m) + row * pass->inputs,
                      tensor_of(pass->output, m) + row * embedded_width(pass));
}

static void differentiate_wave(const EmbeddingPass *pass, int member, int w, int input) {
    size_t embedded = pass->embedded;
    Wave wave = wave_at(tensor_of(pass->values, member), pass->embedded, w, input);
    float sums[WAVE_PARTS] = {0};
    for (size_t row = 0; row < (size_t)pass->rows; row++) {
        const float *columns = tensor_of(pass->output_gradient, member) + row * embedded_width(pass);
        float deltas[EMBEDDING_FEATURES];
        for (int k = 0; k < EMBEDDING_FEATURES; k++)
            deltas[k] = columns[k * embedded + input];
        add_wave_gradients(&wave, tensor_of(pass->input, member)[row * pass->inputs + input], deltas, sums);
    }
    for (int part = 0; part < WAVE_PARTS; part++)
        tensor_of(pass->gradients, member)[wave_row(part, w) * embedded + input] = sums[part];
}

void cpu_embedding_gradient(void *context, const DevicePack *pack, const EmbeddingPass *pass) {
    (void)context;
    for (int m = 0; m < pack->spec.member_count; m++)
        for (int w = 0; w < EMBEDDING_WAVES; w++)
            for (int i = 0; i < pass->embedded; i++)
                differentiate_wave(pass, m, w, i);
}
