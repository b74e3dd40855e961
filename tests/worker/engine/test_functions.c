// The engine's own special functions, against libm's in float64.
#include "tests/worker/engine/check.h"
#include "tests/worker/engine/reference.h"
#include "worker/engine/activation.h"
#include "worker/engine/cpu/denormals.h"
#include "worker/engine/optimizer.h"

#define NAME_OF(name, function, exponent) name,
static const Activation smooth[] = {FOR_EACH_SMOOTH_ACTIVATION(NAME_OF)};

static Status require_close_at(Activation activation, float x, Error *error) {
    double slope, value = reference_activate(activation, x, &slope);
    FloatMode before = flush_denormals(); // as the engine does
    volatile float input = x;
    volatile Activated found = activate(activation, input);
    set_float_mode(before);
    REQUIRE(fabs(found.value - value) <= 3e-7 * fabsf(x) && fabs(found.slope - slope) <= 1.5e-6, error,
            "activation %d at %.9g is %.9g with slope %.9g, not %.9g and %.9g", activation, x, found.value,
            found.slope, value, slope);
    return STATUS_OK;
}

static Status activations_are_accurate(Error *error) {
    for (int i = 0; i < COUNT_OF(smooth); i++) {
        for (int at = -20000; at <= 20000; at++)
            TRY(require_close_at(smooth[i], (float)at / 997, error));
        for (int exponent = -100; exponent < 128; exponent++) {
            TRY(require_close_at(smooth[i], ldexpf(1.37f, exponent), error));
            TRY(require_close_at(smooth[i], ldexpf(-1.37f, exponent), error));
        }
    }
    return STATUS_OK;
}

static Status activations_keep_zero_and_nan(Error *error) {
    for (int i = 0; i < COUNT_OF(smooth); i++)
        CHECK(activate(smooth[i], 0).value == 0 && isnan(activate(smooth[i], NAN).value), error);
    return STATUS_OK;
}

static Status the_cosine_is_accurate(Error *error) {
    enum { STEPS = 1000 };
    for (int step = 0; step <= STEPS; step++)
        CHECK(fabs(cosine_factor(step, STEPS) - (1 + cos(M_PI * step / STEPS)) / 2) < 1e-14, error);
    return STATUS_OK;
}

static Status waves_are_accurate(Error *error) {
    for (int at = -5000; at <= 5000; at++) {
        float turns = (float)at / 10000;
        CHECK(fabs(cosine_of_turns(turns) - cos(2 * M_PI * turns)) < 1e-6, error);
        CHECK(fabs(sine_of_turns(turns) - sin(2 * M_PI * turns)) < 1e-6, error);
    }
    return STATUS_OK;
}

static Status powers_are_accurate(Error *error) {
    CHECK(whole_power(0, 1) == 0 && whole_power(0.5, 10) == 0x1p-10, error);
    CHECK(fabs(whole_power(0.999999, 3000001) / pow(0.999999, 3000001) - 1) < 1e-9, error);
    CHECK(whole_power(0.999, INT64_MAX) == 0, error);
    return STATUS_OK;
}

int main(void) {
    static const Test tests[] = {
        {"activations are accurate", activations_are_accurate},
        {"activations keep zero and NaN", activations_keep_zero_and_nan},
        {"the cosine is accurate", the_cosine_is_accurate},
        {"waves are accurate", waves_are_accurate},
        {"powers are accurate", powers_are_accurate},
    };
    return run_tests(tests, COUNT_OF(tests));
}
