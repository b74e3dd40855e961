#include "common/job/settings.h"

#include "common/base/macros.h"
#include "common/network/limits.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Training is in float32, so positive numbers stay within its normal range.
#define TINY 1e-30
#define HUGE_NUMBER 1e30

#define FRACTION(name, fallback) REAL(name, fallback, 0, 0.999999999999, "from 0 up to, but not including, 1")

#define CHOICE(name, fallback, ...)                                                                          \
    {                                                                                                        \
        name, VALUE_CHOICE, fallback, 0, COUNT_OF(((const char *[]){__VA_ARGS__})) - 1, NULL, {              \
            (const char *const[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__}))                    \
        }                                                                                                    \
    }
#define REAL(name, fallback, least, most, range)                                                             \
    {                                                                                                        \
        name, VALUE_REAL, fallback, least, most, range, {                                                    \
            0                                                                                                \
        }                                                                                                    \
    }
#define INTEGER(name, fallback, least, most, range)                                                          \
    {                                                                                                        \
        name, VALUE_INTEGER, fallback, least, most, range, {                                                 \
            0                                                                                                \
        }                                                                                                    \
    }
#define REFERENCE(name, fallback, least)                                                                     \
    {                                                                                                        \
        name, VALUE_REFERENCE, fallback, least, MAX_JOBS, NULL, {                                            \
            0                                                                                                \
        }                                                                                                    \
    }

static const KeyInfo KEYS[KEY_COUNT] = {
    [KEY_DATASET] = REFERENCE("dataset", NAN, 0),
    [KEY_ARCHITECTURE] = REFERENCE("architecture", NAN, 0),
    [KEY_WEIGHT_DECAY] = REAL("weight_decay", NAN, 0, HUGE_NUMBER, "from 0 to 1e30"),
    [KEY_PREPROCESSING] = CHOICE("preprocessing", PREPROCESSING_NONE, "none", "whiten", "normalize"),
    [KEY_TASK] = CHOICE("task", TASK_MULTI, "multi", "single"),
    [KEY_SEED] = INTEGER("seed", 0, 0, 9007199254740991.0, "from 0 to 2^53 - 1"),
    [KEY_EPOCHS] = INTEGER("epochs", NAN, 0, MAX_EPOCHS, "from 0 to 1e9"),
    [KEY_BATCH_SIZE] = INTEGER("batch_size", 256, 1, MAX_ROWS, "from 1 to 1e9"),
    [KEY_LEARNING_RATE] = REAL("learning_rate", 0.01, TINY, HUGE_NUMBER, "above 0 (from 1e-30 to 1e30)"),
    [KEY_MOMENTUM] = FRACTION("momentum", 0),
    [KEY_SCHEDULE] = CHOICE("schedule", SCHEDULE_CONSTANT, "constant", "step", "cosine"),
    [KEY_SHUFFLE] = CHOICE("shuffle", true, "false", "true"),
    [KEY_LOSS] = CHOICE("loss", LOSS_SUM, "sum", "mean"),
    [KEY_PENALTY] = CHOICE("penalty", PENALTY_WEIGHTS, "weights", "features"),
    [KEY_FEATURE_DECAY] = REAL("feature_decay", NAN, 0, HUGE_NUMBER, "from 0 to 1e30"),
    [KEY_INPUT_SCALING] =
        CHOICE("input_scaling", INPUT_SCALING_NONE, "none", "standardize", "robust", "bounded"),
    [KEY_TARGET_SCALE] = REAL("target_scale", 1, TINY, HUGE_NUMBER, "above 0 (from 1e-30 to 1e30)"),
    [KEY_PRECISION] = CHOICE("precision", PRECISION_FP32, "fp32", "tf32", "bf16"),
    [KEY_INIT] = REFERENCE("init", NO_INIT, NO_INIT),
    [KEY_OPTIMIZER] = CHOICE("optimizer", OPTIMIZER_SGD, "sgd", "adam", "adamw", "muon"),
    [KEY_BETA1] = FRACTION("beta1", 0.9),
    [KEY_BETA2] = FRACTION("beta2", 0.999),
    [KEY_EPSILON] = REAL("epsilon", 1e-8, TINY, HUGE_NUMBER, "above 0 (from 1e-30 to 1e30)"),
    [KEY_ACTIVATION] = CHOICE("activation", ACTIVATION_RELU, "relu", "silu", "gelu", "tanh"),
    [KEY_WARMUP] = INTEGER("warmup", 0, 0, 1e9, "from 0 to 1e9"),
    [KEY_CLIP_NORM] = REAL("clip_norm", 0, 0, HUGE_NUMBER, "from 0 to 1e30"),
    [KEY_VALIDATION] = FRACTION("validation", 0),
    [KEY_FOLDS] = INTEGER("folds", 1, 1, MAX_FOLDS, "from 1 to 100,000"),
    [KEY_STOP] = CHOICE("stop", STOP_NEVER, "never", "validation", "converged"),
    [KEY_PATIENCE] = INTEGER("patience", 50, 1, MAX_EPOCHS, "from 1 to 1e9"),
    [KEY_FOLD] = INTEGER("fold", NO_FOLD, NO_FOLD, MAX_FOLDS - 1, "from -1 to 99,999"),
    [KEY_SCORE] = CHOICE("score", SCORE_MSE, "mse", "relative"),
    [KEY_EMBEDDING] = CHOICE("embedding", EMBEDDING_NONE, "none", "periodic"),
    [KEY_EMBEDDING_SCALE] = REAL("embedding_scale", 1, TINY, HUGE_NUMBER, "above 0 (from 1e-30 to 1e30)"),
    [KEY_DIAGNOSTICS] = CHOICE("diagnostics", DIAGNOSTICS_ALL, "all", "none"),
};

const KeyInfo *key_info(Key key) {
    return &KEYS[key];
}

// What these keys are called in other tools, for the suggestion only.
static const char *usual_mix_up(const char *name) {
    static const struct {
        const char *name;
        Key meant;
    } others[] = {{"lr", KEY_LEARNING_RATE},
                  {"wd", KEY_WEIGHT_DECAY},
                  {"model", KEY_ARCHITECTURE},
                  {"network", KEY_ARCHITECTURE},
                  {"hidden", KEY_ARCHITECTURE},
                  {"eps", KEY_EPSILON},
                  {"early_stopping", KEY_STOP},
                  {"cv", KEY_FOLDS},
                  {"validation_split", KEY_VALIDATION},
                  {"max_grad_norm", KEY_CLIP_NORM}};
    for (int i = 0; i < COUNT_OF(others); i++)
        if (strcmp(others[i].name, name) == 0)
            return KEYS[others[i].meant].name;
    return name;
}

Status key_find(const char *name, Key *key, Error *error) {
    const char *names[KEY_COUNT];
    for (int i = 0; i < KEY_COUNT; i++)
        names[i] = KEYS[i == KEY_FOLD ? KEY_FOLDS : i].name;
    int found = text_find_any_case((TextList){names, KEY_COUNT}, name);
    if (found < 0)
        return BAD_INPUT(error, "unknown key '%s'; %s", name,
                         suggest((TextList){names, KEY_COUNT}, usual_mix_up(name)).text);
    *key = (Key)found;
    return STATUS_OK;
}

static double round_to_12_digits(double number) {
    char text[32];
    snprintf(text, sizeof text, "%.11e", number);
    return strtod(text, NULL);
}

Status key_accept_number(Key key, double number, double *value, Error *error) {
    const KeyInfo *info = &KEYS[key];
    bool whole = info->kind == VALUE_INTEGER;
    *value = (whole && number == floor(number) ? number : round_to_12_digits(number)) + 0.0; // no minus zero
    if (!(*value >= info->least && *value <= info->most) || (whole && *value != floor(*value)))
        return BAD_INPUT(error, "it must be a %s %s, not %.12g", whole ? "whole number" : "number",
                         info->range, number);
    return STATUS_OK;
}

static Status parse_choice(Key key, const char *text, double *value, Error *error) {
    int found = text_find_any_case(KEYS[key].choices, text);
    bool truth;
    if (key == KEY_SHUFFLE && parse_truth(text, &truth))
        found = truth;
    if (found < 0)
        return BAD_INPUT(error, "'%s' is not a choice; %s", text, suggest(KEYS[key].choices, text).text);
    *value = found;
    return STATUS_OK;
}

Status key_parse(Key key, const char *text, double *value, Error *error) {
    if (KEYS[key].kind == VALUE_CHOICE)
        return parse_choice(key, text, value, error);
    double number;
    if (!parse_number(text, &number))
        return BAD_INPUT(error, "'%s' is not a number; write one as %s, and several as [a, b]", text,
                         KEYS[key].kind == VALUE_REAL ? "0.001 or 1e-3" : "200 or 2e5");
    return key_accept_number(key, number, value, error);
}

ShortText key_format(Key key, double value) {
    ShortText result;
    if (KEYS[key].kind == VALUE_CHOICE)
        snprintf(result.text, sizeof result.text, "%s", KEYS[key].choices.items[(int)value]);
    else
        snprintf(result.text, sizeof result.text, KEYS[key].kind == VALUE_REAL ? "%.12g" : "%.0f", value);
    return result;
}

Settings settings_defaults(void) {
    Settings settings;
    for (int key = 0; key < KEY_COUNT; key++)
        settings.of[key] = KEYS[key].fallback;
    return settings;
}

Settings settings_defaults_of_sweep(void) {
    Settings settings = settings_defaults();
    settings.of[KEY_SCORE] = SCORE_RELATIVE;
    return settings;
}

void settings_encode(const Settings *settings, const Settings *previous, Buffer *out) {
    uint64_t changed = 0;
    for (int key = 0; key < KEY_COUNT; key++)
        changed |= (uint64_t)(settings->of[key] != previous->of[key]) << key;
    buffer_put_count(out, changed);
    for (int key = 0; key < KEY_COUNT; key++)
        if (changed >> key & 1)
            buffer_put_double(out, settings->of[key]);
}

void settings_decode(Reader *in, Settings *settings) {
    uint64_t changed = read_count(in, ((uint64_t)1 << KEY_COUNT) - 1);
    for (int key = 0; key < KEY_COUNT; key++) {
        if (changed >> key & 1)
            settings->of[key] = read_double(in);
        in->failed |= !(settings->of[key] >= KEYS[key].least && settings->of[key] <= KEYS[key].most);
    }
}
