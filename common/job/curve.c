#include "common/job/curve.h"

#include "common/network/limits.h"

#include <math.h>

int64_t curve_epoch_from(int64_t epoch) {
    int64_t spacing = 1;
    while (8 * spacing < epoch)
        spacing *= 2;
    return (epoch + spacing - 1) / spacing * spacing;
}

int curve_point_count(int64_t epochs) {
    int doublings = 0;
    int64_t last = curve_epoch_from(epochs);
    for (; last > 8; last /= 2)
        doublings++;
    return (int)last + 4 * doublings + 1;
}

bool curve_has_validation(const Curve *curve) {
    for (int i = 0; i < curve->count; i++)
        if (!isnan(curve->points[i].mse[SPLIT_VALIDATION]))
            return true;
    return false;
}

void curve_encode(const Curve *curve, Buffer *out) {
    buffer_put_count(out, (uint64_t)curve->count);
    for (int i = 0; i < curve->count; i++) {
        buffer_put_count(out, (uint64_t)curve->points[i].epoch);
        buffer_put(out, curve->points[i].mse, sizeof(double) * DATA_SPLITS);
    }
}

void curve_decode(Reader *in, Curve *curve) {
    curve->count = read_int(in, MAX_CURVE_POINTS);
    for (int i = 0; i < curve->count; i++) {
        curve->points[i].epoch = read_int(in, MAX_EPOCHS);
        read_into(in, curve->points[i].mse, sizeof(double) * DATA_SPLITS);
        curve->points[i].mse[SPLIT_VALIDATION] = curve->points[i].relative = NAN;
    }
}

void curve_encode_validation(const Curve *curve, Buffer *out) {
    for (int i = 0; i < curve->count; i++)
        buffer_put_double(out, curve->points[i].mse[SPLIT_VALIDATION]);
}

void curve_decode_validation(Reader *in, Curve *curve) {
    for (int i = 0; i < curve->count; i++)
        curve->points[i].mse[SPLIT_VALIDATION] = read_double(in);
}

void curve_encode_relative(const Curve *curve, Buffer *out) {
    for (int i = 0; i < curve->count; i++)
        buffer_put_double(out, curve->points[i].relative);
}

void curve_decode_relative(Reader *in, Curve *curve) {
    for (int i = 0; i < curve->count; i++)
        curve->points[i].relative = read_double(in);
}
