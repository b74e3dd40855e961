// From a row's cells to a network's inputs, and from its outputs to the targets. An encoder is fitted once,
// to a job's training rows (fit.h), and is stored with the job's weights.
#ifndef UFM_MODEL_ENCODER_H
#define UFM_MODEL_ENCODER_H

#include "common/base/buffer.h"
#include "common/data/schema.h"

// For a feature x in the data's units, with `fill` in place of a gap, let z = (x - mean) / scale. From `low`
// to `high` the network gets z. At a distance d beyond them it gets d / √(1 + (d / reach)²) more, which
// starts out as d and never passes `reach`.
typedef struct {
    double fill, mean, scale;
    double low, high, reach; // the first two may be infinite
} InputRule;

// A target is mean + scale × its output, or the exponential of that, and no less than `least`.
typedef struct {
    double mean, scale;
    double least; // may be minus infinity
    bool is_logarithm;
} OutputRule;

typedef struct {
    int input_count, output_count; // images have no input rules: the engine prepares them
    InputRule *inputs;
    OutputRule *outputs;
    double
        *mixing; // [outputs][outputs], which takes the place of the scales if targets were whitened; or NULL
} Encoder;

// One that changes nothing.
Status encoder_start(int input_count, int output_count, Arena *arena, Encoder *encoder, Error *error);

// values [rows]: one feature in the data's units, which may be NaN in a gap.
void feature_column(const Schema *schema, int feature, const float *cells, int rows, double *values);

// From cells [rows][the schema's inputs] to inputs [rows][input_count].
void encoder_apply(const Encoder *encoder, const Schema *schema, const float *cells, int rows, float *inputs);

// False if the cells of the schema's own dataset can serve as the inputs, without a copy.
bool encoder_changes_cells(const Encoder *encoder, const Schema *schema);

// In the data's units, from one row of the network's outputs. The second has no lower bound.
double encoder_target(const Encoder *encoder, const float *outputs, int target);
double encoder_unbounded_target(const Encoder *encoder, const float *outputs, int target);

// False if it would turn finite cells into something else, as only a damaged one does.
bool encoder_is_sound(const Encoder *encoder);

void encoder_encode(const Encoder *encoder, Buffer *out);
void encoder_decode(Reader *in, Arena *arena, Encoder *encoder);

#endif
