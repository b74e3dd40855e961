// Batch norm in two passes each way: one for two sums a channel, and one that applies them. The loops over
// a pixel's channels write through restrict pointers so that they are vectorised.
#include "worker/engine/cpu/image/workspace.h"

typedef struct {
    const Workspace *workspace;
    const Normalization *norm;
    size_t pixels; // in the batch
} NormalizationPass;

static double *cleared_sums(const NormalizationPass *pass, int thread) {
    return memset(pass->workspace->scratch[thread].sums, 0, 2 * sizeof(double) * pass->norm->shape.channels);
}

// Returns the [2][channels] sums over all pixels.
static const double *add_up(const NormalizationPass *pass, Work *work) {
    const Workspace *workspace = pass->workspace;
    threads_run(workspace->threads, work, pass, pass->pixels);
    double *totals = workspace->scratch[0].sums;
    for (int thread = 1; thread < workspace->plan.threads; thread++)
        for (int i = 0; i < 2 * pass->norm->shape.channels; i++)
            totals[i] += workspace->scratch[thread].sums[i];
    return totals;
}

static void sum_inputs(const void *argument, Share pixels) {
    const NormalizationPass *pass = argument;
    int channels = pass->norm->shape.channels;
    double *sums = cleared_sums(pass, pixels.thread);
    for (size_t pixel = pixels.begin; pixel < pixels.end; pixel++) {
        const float *input = pass->norm->input + pixel * channels;
        for (int c = 0; c < channels; c++) {
            sums[c] += input[c];
            sums[channels + c] += (double)input[c] * input[c];
        }
    }
}

static void normalize_pixel(const Normalization *norm, size_t at, float *restrict output) {
    int channels = norm->shape.channels;
    for (int c = 0; c < channels; c++)
        output[c] = normalized(norm, c, norm->input[at + c]);
    for (int c = 0; norm->residual && c < channels; c++)
        output[c] += norm->residual[at + c];
    for (int c = 0; norm->rectifies && c < channels; c++)
        output[c] = relu(output[c]);
}

static void write_outputs(const void *argument, Share pixels) {
    const Normalization *norm = ((const NormalizationPass *)argument)->norm;
    size_t channels = norm->shape.channels;
    for (size_t at = pixels.begin * channels; at < pixels.end * channels; at += channels)
        normalize_pixel(norm, at, norm->output + at);
}

void cpu_normalize(void *workspace, const Normalization *norm, int rows, bool training) {
    NormalizationPass pass = {workspace, norm, rows * map_pixels(norm->shape)};
    int channels = norm->shape.channels;
    const double *sums = training ? add_up(&pass, sum_inputs) : NULL;
    for (int c = 0; c < channels; c++) {
        if (sums)
            use_batch_statistics(norm, c, sums[c], sums[channels + c], (double)pass.pixels);
        else
            use_running_statistics(norm, c);
    }
    threads_run(pass.workspace->threads, write_outputs, &pass, pass.pixels);
}

static void sum_pixel_gradients(const Normalization *norm, size_t at, float *restrict gradient,
                                double *restrict sums) {
    int channels = norm->shape.channels;
    for (int c = 0; norm->rectifies && c < channels; c++)
        gradient[c] = relu_gradient(gradient[c], norm->output[at + c], 0);
    for (int c = 0; c < channels; c++) {
        sums[c] += gradient[c];
        sums[channels + c] += gradient[c] * standardized(norm, c, norm->input[at + c]);
    }
}

static void sum_gradients(const void *argument, Share pixels) {
    const NormalizationPass *pass = argument;
    double *sums = cleared_sums(pass, pixels.thread);
    size_t channels = pass->norm->shape.channels;
    for (size_t at = pixels.begin * channels; at < pixels.end * channels; at += channels)
        sum_pixel_gradients(pass->norm, at, pass->norm->output_gradient + at, sums);
}

static void pass_back_pixel(const Normalization *norm, size_t at, float share, float *restrict gradient) {
    for (int c = 0; c < norm->shape.channels; c++)
        gradient[c] = normalized_gradient(norm, c, norm->input[at + c], gradient[c], share);
}

static void write_input_gradients(const void *argument, Share pixels) {
    const NormalizationPass *pass = argument;
    const Normalization *norm = pass->norm;
    size_t channels = norm->shape.channels;
    for (size_t at = pixels.begin * channels; at < pixels.end * channels; at += channels) {
        memmove(norm->input_gradient + at, norm->output_gradient + at, channels * sizeof(float));
        pass_back_pixel(norm, at, 1 / (float)pass->pixels, norm->input_gradient + at);
    }
}

void cpu_normalize_backward(void *workspace, const Normalization *norm, int rows) {
    NormalizationPass pass = {workspace, norm, rows * map_pixels(norm->shape)};
    const double *sums = add_up(&pass, sum_gradients);
    for (int c = 0; c < norm->shape.channels; c++) {
        norm->shift_gradient[c] = (float)sums[c];
        norm->scale_gradient[c] = (float)sums[norm->shape.channels + c];
    }
    threads_run(pass.workspace->threads, write_input_gradients, &pass, pass.pixels);
}
