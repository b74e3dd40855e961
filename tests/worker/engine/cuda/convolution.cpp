// All three passes walk the same pairs of an input pixel and an output pixel. The bounds were checked when
// the work was queued, so the loops are left to run without the sanitizers.
#include "tests/worker/engine/cuda/convolution.h"

#include <cstring>
#include <vector>

#define UNCHECKED [[gnu::no_sanitize("address", "undefined")]]

namespace fake {

namespace {

// tf32 keeps ten bits of the fraction.
UNCHECKED void widen(const Array &array, bool tf32, uint32_t *bits) {
    for (int64_t i = 0, count = array.elements(); i < count; i++)
        bits[i] = array.is_bf16 ? uint32_t{static_cast<uint16_t *>(array.data)[i]} << 16
                                : static_cast<uint32_t *>(array.data)[i] & (tf32 ? 0xffffe000u : ~0u);
}

UNCHECKED void narrow(const uint32_t *bits, const Array &array) {
    for (int64_t i = 0, count = array.elements(); i < count; i++)
        static_cast<uint16_t *>(array.data)[i] = static_cast<uint16_t>((bits[i] + 0x8000u) >> 16);
}

// One input pixel, one output pixel, and the tap of each filter that joins them.
UNCHECKED void join(Role result, float *x, float *w, float *y, const Array &filters) {
    int64_t channels = filters.channels, pitch = channels * filters.height * filters.width;
    for (int64_t k = 0; k < filters.count; k++, w += pitch) {
        float sum = 0, factor = y[k], *to = result == X ? x : w, *from = result == X ? w : x;
        if (result == Y) {
#pragma omp simd reduction(+ : sum)
            for (int64_t c = 0; c < channels; c++)
                sum += x[c] * w[c];
            y[k] += sum;
        } else {
#pragma omp simd
            for (int64_t c = 0; c < channels; c++)
                to[c] += factor * from[c];
        }
    }
}

void apply_tap(const Convolution &convolution, float *const values[ROLES], int64_t r, int64_t s) {
    const Array &x = convolution.arrays[X], &w = convolution.arrays[W], &y = convolution.arrays[Y];
    for (int64_t pixel = 0; pixel < y.count * y.height * y.width; pixel++) {
        int64_t image = pixel / y.width / y.height;
        int64_t row = pixel / y.width % y.height * convolution.strides[0] - convolution.paddings[0] + r;
        int64_t column = pixel % y.width * convolution.strides[1] - convolution.paddings[1] + s;
        if (row >= 0 && row < x.height && column >= 0 && column < x.width)
            join(convolution.result, values[X] + ((image * x.height + row) * x.width + column) * x.channels,
                 values[W] + (r * w.width + s) * w.channels, values[Y] + pixel * y.channels, w);
    }
}

} // namespace

void convolve(const Convolution &convolution) {
    static std::vector<uint32_t> copies[ROLES]; // kept, since fresh pages cost more than the arithmetic
    float *values[ROLES];
    for (Role role : {X, W, Y}) {
        const Array &array = convolution.arrays[role];
        bool copied = array.is_bf16 || (convolution.tf32 && role != convolution.result);
        if (copied && copies[role].size() < static_cast<size_t>(array.elements()))
            copies[role].resize(array.elements());
        values[role] = static_cast<float *>(copied ? copies[role].data() : array.data);
        if (role == convolution.result)
            memset(values[role], 0, array.elements() * sizeof(float));
        else if (copied)
            widen(array, convolution.tf32, copies[role].data());
    }
    for (int64_t r = 0; r < convolution.arrays[W].height; r++)
        for (int64_t s = 0; s < convolution.arrays[W].width; s++)
            apply_tap(convolution, values, r, s);
    if (convolution.arrays[convolution.result].is_bf16)
        narrow(copies[convolution.result].data(), convolution.arrays[convolution.result]);
}

} // namespace fake
