// A sweep file, read and checked. No data has been opened yet, and the grid is not expanded.
#ifndef UFM_SWEEP_SWEEP_H
#define UFM_SWEEP_SWEEP_H

#include "common/data/dataset.h"
#include "common/job/settings.h"
#include "common/network/shape.h"

enum { MAX_SWEEP_BYTES = 16000000, MAX_ARCHITECTURES = 10000, MAX_INITS = 10000, MAX_RULES = 1000 };
enum { MAX_LISTED_SETTINGS = 5000 };

typedef enum { DRAW_NONE, DRAW_UNIFORM, DRAW_LOGUNIFORM, DRAW_CHOICE } DrawKind;

// The values that a key takes in the grid, or matches or takes in a rule.
typedef struct {
    Key key;
    double *values;
    int count;
    const char *where; // "sweep.yaml:12: grid.seed"
    bool from_option;  // --set gave it, so no rule changes it
    DrawKind draw;     // then it takes one value a sample, and `values` are the two ends or the choices
} Axis;

// In the file's order, with no key twice.
typedef struct {
    Axis axes[KEY_COUNT];
    int count;
} Axes;

// NULL if the key has no axis.
const Axis *axes_find(const Axes *axes, Key key);

typedef struct {
    Axes when, set; // `set` lacks the keys that --set gave
    bool skip;
    const char *where;
} Rule;

typedef struct {
    int samples; // 1 if nothing is drawn
    uint64_t seed;
    int halving; // or 0
    bool ensemble;
    KeySet drawn;
    const char *halving_where, *ensemble_where;
} Search;

typedef struct {
    const char *name, *path;
} InitFile;

typedef struct {
    const char *name, *value; // the value is NULL for a flag
} SlurmOption;

typedef struct {
    SlurmOption *options;
    int option_count;
    TextList setup; // shell lines, such as `module load`
    const char *launcher;
} SlurmSection;

// A reference key's values are positions in `datasets`, `architectures` or `inits`.
typedef struct {
    Arena arena;
    const char *path, *name, *text;
    TextList overrides;
    DatasetSpec *datasets;
    Architecture *architectures;
    InitFile *inits;
    Axes *settings; // each point of the grid is taken with each of these in turn; there may be none
    Rule *rules;
    int dataset_count, architecture_count, init_count, setting_count, rule_count;
    int value_count; // in all axes
    Axes grid;       // has the dataset and the architecture, given or not
    const char *grid_where;
    Search search;
    SlurmSection slurm;
} Sweep;

#endif
