// The part of an exported model that is the same for all. The tables that it works on follow it.
#include <math.h>
#include <stdint.h>

typedef enum { VALUE, SINE, COSINE, LEVEL, GAP } FeatureKind;
typedef enum { RELU, SILU, GELU, TANH } Activation;

enum { WAVES = 8, MIXTURES = 4 }; // of each input that is embedded

// One number that the networks get for an input.
typedef struct {
    FeatureKind kind;
    int input;
    double offset;
    double parameter; // a cycle's period, or a level's code
    int missing_count;
    const double *missing; // numbers that stand for a gap
} Feature;

typedef struct {
    double value;
    int is_gap;
} FeatureValue;

// A scaled feature passes from `low` to `high`, and beyond them grows by no more than `reach`.
typedef struct {
    double fill, mean, scale, low, high, reach;
} InputRule;

typedef struct {
    double mean, scale, least;
    int is_logarithm;
    double weight; // of this member, for this target
} OutputRule;

typedef struct {
    const InputRule *inputs;
    int embedded, layer_count;
    const int *widths; // of the first layer's inputs, and then of each layer's outputs
    Activation activation;
    // The embedding's frequencies, phases and mixtures; then each layer's weights [inputs][outputs] and
    // biases.
    const float *parameters;
    const double *mixing; // [outputs][outputs], which takes the place of the scales; or null
    int first_target;
    const OutputRule *outputs;
} Member;

static const double TURN = 6.283185307179586;

// Unlike isnan, it works under -ffast-math too.
static int is_nan(double number) {
    union {
        double number;
        uint64_t bits;
    } pun;
    pun.number = number;
    return pun.bits << 1 > UINT64_C(0x7ff) << 53;
}

static FeatureValue feature_value(const Feature *feature, const double *inputs) {
    double given = inputs[feature->input];
    int is_gap = is_nan(given);
    for (int i = 0; i < feature->missing_count && !is_gap; i++)
        is_gap = given == feature->missing[i];
    FeatureValue result = {0, is_gap && feature->kind == VALUE};
    if (is_gap || feature->kind == GAP) {
        result.value = is_gap && feature->kind == GAP;
    } else if (feature->kind == LEVEL) {
        result.value = given == feature->parameter;
    } else {
        // Rounded as the training rows were.
        result.value = (double)(float)(given - feature->offset) + feature->offset;
        if (feature->kind == SINE)
            result.value = sin(TURN * result.value / feature->parameter);
        if (feature->kind == COSINE)
            result.value = cos(TURN * result.value / feature->parameter);
    }
    return result;
}

static float scale_input(const InputRule *rule, FeatureValue feature) {
    double z = ((feature.is_gap ? rule->fill : feature.value) - rule->mean) / rule->scale;
    if (z >= rule->low && z <= rule->high)
        return (float)z;
    double edge = z < rule->low ? rule->low : rule->high, beyond = z - edge;
    return (float)(edge + rule->reach * beyond / hypot(rule->reach, beyond));
}

// The inputs stand behind the mixtures, which this fills in.
static void embed(int count, const float *parameters, float *values) {
    const float *frequency = parameters, *phase = frequency + WAVES * count, *mix = phase + WAVES * count;
    const float *inputs = values + MIXTURES * count;
    for (int i = 0; i < MIXTURES * count; i++)
        values[i] = 0;
    for (int w = 0; w < WAVES; w++)
        for (int i = 0; i < count; i++) {
            float wave = cosf((float)TURN * frequency[w * count + i] * inputs[i] + phase[w * count + i]);
            for (int k = 0; k < MIXTURES; k++)
                values[k * count + i] += mix[(k * WAVES + w) * count + i] * wave;
        }
}

static float activate(Activation activation, float x) {
    if (activation == RELU)
        return x < 0 ? 0 : x;
    if (activation == SILU)
        return x < -80 ? 0 : x / (1 + expf(-x)); // a program may trap an overflow
    return activation == GELU ? 0.5f * x * (1 + erff(0.70710678f * x)) : tanhf(x);
}

// Returns the parameters of the next layer.
static const float *apply_layer(const float *parameters, int inputs, int outputs, const float *restrict from,
                                float *restrict to) {
    for (int j = 0; j < outputs; j++)
        to[j] = 0;
    for (int i = 0; i <= inputs; i++, parameters += outputs) {
        float factor = i < inputs ? from[i] : 1;
        for (int j = 0; j < outputs; j++)
            to[j] += factor * parameters[j];
    }
    return parameters;
}

static void add_targets(const Member *member, const float *outputs, double *targets) {
    int count = member->widths[member->layer_count];
    for (int i = 0; i < count; i++) {
        const OutputRule *rule = &member->outputs[i];
        double value = rule->mean + (member->mixing ? 0 : rule->scale * (double)outputs[i]);
        for (int j = 0; member->mixing && j < count; j++)
            value += member->mixing[i * count + j] * (double)outputs[j];
        if (rule->is_logarithm)
            value = exp(value > 88 ? 88 : value);
        targets[member->first_target + i] += rule->weight * (value < rule->least ? rule->least : value);
    }
}

// `values` and `spare` each have room for the widest layer.
static void add_member(const Member *member, const FeatureValue *features, float *values, float *spare,
                       double *targets) {
    int first_input = MIXTURES * member->embedded;
    for (int i = 0; first_input + i < member->widths[0]; i++)
        values[first_input + i] = scale_input(&member->inputs[i], features[i]);
    embed(member->embedded, member->parameters, values);
    const float *parameters = member->parameters + (2 + MIXTURES) * WAVES * member->embedded;
    for (int layer = 0; layer < member->layer_count; layer++) {
        int outputs = member->widths[layer + 1], is_last = layer + 1 == member->layer_count;
        parameters = apply_layer(parameters, member->widths[layer], outputs, values, spare);
        for (int i = 0; i < outputs; i++)
            values[i] = is_last ? spare[i] : activate(member->activation, spare[i]);
    }
    add_targets(member, values, targets);
}
