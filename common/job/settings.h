// The keys of `grid`. One table gives each its name, type, range and default, and the sweep file, the job
// id, the stored formats and the results' columns all follow from it.
#ifndef UFM_JOB_SETTINGS_H
#define UFM_JOB_SETTINGS_H

#include "common/base/buffer.h"
#include "common/base/text.h"
#include "common/network/training.h"

// Ids and stored rows depend on this order: add a key at the end.
typedef enum {
    KEY_DATASET,
    KEY_ARCHITECTURE,
    KEY_WEIGHT_DECAY,
    KEY_PREPROCESSING,
    KEY_TASK,
    KEY_SEED,
    KEY_EPOCHS,
    KEY_BATCH_SIZE,
    KEY_LEARNING_RATE,
    KEY_MOMENTUM,
    KEY_SCHEDULE,
    KEY_SHUFFLE,
    KEY_LOSS,
    KEY_PENALTY,
    KEY_FEATURE_DECAY,
    KEY_INPUT_SCALING,
    KEY_TARGET_SCALE,
    KEY_PRECISION,
    KEY_INIT,
    KEY_OPTIMIZER,
    KEY_BETA1,
    KEY_BETA2,
    KEY_EPSILON,
    KEY_ACTIVATION,
    KEY_WARMUP,
    KEY_CLIP_NORM,
    KEY_VALIDATION,
    KEY_FOLDS,
    KEY_STOP,
    KEY_PATIENCE,
    KEY_FOLD, // no key of a sweep file: `folds` makes a job for each
    KEY_SCORE,
    KEY_EMBEDDING,
    KEY_EMBEDDING_SCALE,
    KEY_DIAGNOSTICS,
    KEY_COUNT,
} Key;

typedef uint64_t KeySet;
#define KEY_BIT(key) ((KeySet)1 << (key))
#define ALL_KEYS (KEY_BIT(KEY_COUNT) - 1)

// A results file may be older than the keys after this one. Its jobs then have their defaults.
enum { LAST_KEY_OF_EVERY_FILE = KEY_INIT };

typedef enum { TASK_MULTI, TASK_SINGLE } TaskKind;
typedef enum { STOP_NEVER, STOP_VALIDATION, STOP_CONVERGED } StopRule;
typedef enum { SCORE_MSE, SCORE_RELATIVE } Score;
typedef enum { DIAGNOSTICS_ALL, DIAGNOSTICS_NONE } Diagnostics;
enum { NO_INIT = -1, NO_FOLD = -1, ALL_TARGETS = -1, MAX_FOLDS = 100000 };

// Jobs that differ in nothing else, targets aside, are repeats of one setting.
#define REPEAT_KEYS (KEY_BIT(KEY_SEED) | KEY_BIT(KEY_FOLD))

typedef enum {
    VALUE_REAL,
    VALUE_INTEGER,
    VALUE_CHOICE,    // a position in the key's choices
    VALUE_REFERENCE, // a position in the sweep's datasets, architectures or init files
} ValueKind;

typedef struct {
    const char *name;
    ValueKind kind;
    double fallback; // NaN when there is none, or when it depends on other keys
    double least, most;
    const char *range; // least and most, in words
    TextList choices;
} KeyInfo;

// Every value is a double, which holds each integer in a key's range exactly.
typedef struct {
    double of[KEY_COUNT];
} Settings;

const KeyInfo *key_info(Key key);
Status key_find(const char *name, Key *key, Error *error);

// Reads a value of any kind but a reference. A real is rounded to 12 significant digits.
Status key_parse(Key key, const char *text, double *value, Error *error);
Status key_accept_number(Key key, double number, double *value, Error *error);

// The canonical spelling of a value of any kind but a reference.
ShortText key_format(Key key, double value);

// What a job has for the keys that its id and its stored row leave out.
Settings settings_defaults(void);

static inline bool settings_hold_out(const Settings *settings) {
    return settings->of[KEY_FOLDS] > 1 || settings->of[KEY_VALIDATION] > 0;
}

// Otherwise the training curve is all that shows how it went, or decides when it ends.
static inline bool can_spare_diagnostics(const Settings *settings) {
    return settings_hold_out(settings) && settings->of[KEY_STOP] != STOP_CONVERGED;
}

// Whether a job measures its training and test errors on the way, and the collapse at its end.
static inline bool takes_diagnostics(const Settings *settings) {
    return settings->of[KEY_DIAGNOSTICS] == DIAGNOSTICS_ALL || !can_spare_diagnostics(settings);
}

// What it has for those that its sweep file leaves out. That differs in `score`.
Settings settings_defaults_of_sweep(void);

static inline int setting_int(const Settings *settings, Key key) {
    return (int)settings->of[key];
}

// Writes only the values that differ from `previous`; decoding changes only those.
void settings_encode(const Settings *settings, const Settings *previous, Buffer *out);
void settings_decode(Reader *in, Settings *settings);

#endif
