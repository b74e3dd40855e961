// The arithmetic of one pixel or one channel, written once for the CPU's operations and the GPU's kernels.
#ifndef UFM_ENGINE_RESNET_ARITHMETIC_H
#define UFM_ENGINE_RESNET_ARITHMETIC_H

#include "worker/engine/arithmetic.h"
#include "worker/engine/resnet/operations.h"

#include <math.h>

enum { POOL_WINDOW = 3, POOL_STRIDE = 2, POOL_PADDING = 1 };

// PyTorch's defaults.
#define NORM_EPSILON 1e-5
#define NORM_MOMENTUM 0.1

// The two stored rows or columns between which a resized one lies.
typedef struct {
    int low, high;
    float fraction;
} Neighbours;

// Pixel centres are matched, not corners. In halves of a resized pixel the position is a whole number.
HOST_AND_DEVICE static inline Neighbours neighbours_of(int index, int stored, int resized) {
    unsigned position = (unsigned)MAX((2 * (int64_t)index + 1) * stored - resized, 0), unit = 2u * resized;
    Neighbours around;
    around.low = (int)(position / unit);
    around.high = MIN(around.low + 1, stored - 1);
    around.fraction = (float)(position % unit) / (float)unit;
    return around;
}

HOST_AND_DEVICE static inline float blend(float low, float high, float fraction) {
    return low + fraction * (high - low);
}

// Writes the channels of one resized pixel, normalised as for ImageNet.
HOST_AND_DEVICE static inline void prepare_pixel(const uint8_t *image, ImageSize stored, ImageSize resized,
                                                 int y, int x, float *pixel) {
    const float means[] = {0.485f, 0.456f, 0.406f}, deviations[] = {0.229f, 0.224f, 0.225f};
    Neighbours rows = neighbours_of(y, stored.height, resized.height);
    Neighbours columns = neighbours_of(x, stored.width, resized.width);
    const uint8_t *above = image + (size_t)rows.low * stored.width * IMAGE_CHANNELS;
    const uint8_t *below = image + (size_t)rows.high * stored.width * IMAGE_CHANNELS;
    for (int c = 0; c < IMAGE_CHANNELS; c++) {
        int left = columns.low * IMAGE_CHANNELS + c, right = columns.high * IMAGE_CHANNELS + c;
        float value = blend(blend(above[left], above[right], columns.fraction),
                            blend(below[left], below[right], columns.fraction), rows.fraction);
        pixel[c] = (value / 255 - means[c]) / deviations[c];
    }
}

HOST_AND_DEVICE static inline void use_running_statistics(const Normalization *norm, int channel) {
    norm->mean[channel] = norm->running_mean[channel];
    norm->inverse_deviation[channel] = (float)(1 / sqrt(norm->running_variance[channel] + NORM_EPSILON));
}

// The sums are in float64, so the difference below keeps enough digits. The running variance is unbiased.
HOST_AND_DEVICE static inline void use_batch_statistics(const Normalization *norm, int channel, double sum,
                                                        double squares, double count) {
    double mean = sum / count, variance = squares / count - mean * mean;
    variance = variance < 0 ? 0 : variance;
    norm->mean[channel] = (float)mean;
    norm->inverse_deviation[channel] = (float)(1 / sqrt(variance + NORM_EPSILON));
    float *running_mean = &norm->running_mean[channel], *running_variance = &norm->running_variance[channel];
    *running_mean += (float)(NORM_MOMENTUM * (mean - *running_mean));
    *running_variance += (float)(NORM_MOMENTUM * (variance * count / (count - 1) - *running_variance));
}

HOST_AND_DEVICE static inline float standardized(const Normalization *norm, int channel, float input) {
    return (input - norm->mean[channel]) * norm->inverse_deviation[channel];
}

HOST_AND_DEVICE static inline float normalized(const Normalization *norm, int channel, float input) {
    return standardized(norm, channel, input) * norm->scale[channel] + norm->shift[channel];
}

// Needs the gradients of the scale and the shift. `share` is one over the values that a channel has.
HOST_AND_DEVICE static inline float normalized_gradient(const Normalization *norm, int channel, float input,
                                                        float gradient, float share) {
    float through_statistics =
        norm->shift_gradient[channel] + standardized(norm, channel, input) * norm->scale_gradient[channel];
    return (gradient - share * through_statistics) * norm->scale[channel] * norm->inverse_deviation[channel];
}

// NaN wins, so that the loss shows it.
HOST_AND_DEVICE static inline bool beats(float value, float best) {
    return (value > best) | (value != value);
}

// Where place `choice` of an output pixel's window lies among an image's input pixels; or -1, in the padding.
HOST_AND_DEVICE static inline int pooled_pixel(const MaxPool *pool, int y, int x, int choice) {
    int row = POOL_STRIDE * y + choice / POOL_WINDOW - POOL_PADDING;
    int column = POOL_STRIDE * x + choice % POOL_WINDOW - POOL_PADDING;
    bool inside = row >= 0 && row < pool->from.height && column >= 0 && column < pool->from.width;
    return inside ? row * pool->from.width + column : -1;
}

// The first input of the mean pool's output number `at`.
HOST_AND_DEVICE static inline size_t first_averaged(const MeanPool *pool, size_t at) {
    return at / pool->from.channels * map_floats(pool->from) + at % pool->from.channels;
}

HOST_AND_DEVICE static inline void pool_mean(const MeanPool *pool, size_t at) {
    const float *input = pool->input + first_averaged(pool, at);
    float sum = 0;
    for (size_t pixel = 0; pixel < map_pixels(pool->from); pixel++)
        sum += input[pixel * pool->from.channels];
    pool->output[at] = sum / (float)map_pixels(pool->from);
}

HOST_AND_DEVICE static inline void spread_mean_gradient(const MeanPool *pool, size_t at, float pull) {
    float *gradients = pool->input_gradient + first_averaged(pool, at);
    float each = (pool->output_gradient[at] + pull * pool->output[at]) / (float)map_pixels(pool->from);
    for (size_t pixel = 0; pixel < map_pixels(pool->from); pixel++)
        gradients[pixel * pool->from.channels] = each;
}

#endif
