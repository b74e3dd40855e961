#include "common/model/c_source/write.h"

#include "common/base/files.h"
#include "common/base/macros.h"
#include "common/model/c_source/manual.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <string.h>

extern const char C_RUNTIME[]; // the text of runtime.h, which the build puts in

_Static_assert(EMBEDDING_WAVES == 8 && EMBEDDING_FEATURES == 4, "runtime.h has these too");

enum { NUMBERS_A_LINE = 6 };

static const char *const FEATURE_NAMES[] = {[FEATURE_VALUE] = "VALUE",
                                            [FEATURE_SINE] = "SINE",
                                            [FEATURE_COSINE] = "COSINE",
                                            [FEATURE_LEVEL] = "LEVEL",
                                            [FEATURE_GAP] = "GAP"};
static const char *const ACTIVATION_NAMES[] = {[ACTIVATION_RELU] = "RELU",
                                               [ACTIVATION_SILU] = "SILU",
                                               [ACTIVATION_GELU] = "GELU",
                                               [ACTIVATION_TANH] = "TANH"};

// A name that Fortran takes too: my-arm.c gives my_arm_predict, and 2.c gives model_2_predict.
static FilePath function_name(const char *path) {
    const char *file = path_file_name(path);
    FilePath name = path_format("%s%.*s_predict", isalpha((unsigned char)*file) ? "" : "model_",
                                (int)(strlen(file) - strlen(".c")), file);
    for (char *c = name.text; *c; c++)
        if (!isalnum((unsigned char)*c))
            *c = '_';
    return name;
}

// No literal is infinite, since -ffast-math has no such numbers, and none is a whole number too long for C.
static ShortText literal(double value) {
    ShortText result = format_exact(fmax(-DBL_MAX, fmin(value, DBL_MAX)));
    if (fabs(value) > 1e9 && !strpbrk(result.text, ".e"))
        snprintf(result.text, sizeof result.text, "%.1f", value);
    return result;
}

static const char *space_before(size_t position) {
    return position % NUMBERS_A_LINE == 0 ? "\n    " : " ";
}

static void put_doubles(const char *name, int number, const double *values, int count, Buffer *out) {
    buffer_print(out, "static const double %s_%d[] = {", name, number);
    for (int i = 0; i < count; i++)
        buffer_print(out, "%s%s,", space_before((size_t)i), literal(values[i]).text);
    buffer_print(out, "\n};\n");
}

static int count_missing(const SchemaColumn *column) {
    return column_holds_numbers(column) ? column->missing_count : 0;
}

static void put_features(const Schema *schema, Buffer *out) {
    for (int i = 0; i < schema->feature_count; i++) {
        const SchemaColumn *column = &schema->inputs[schema->features[i].column];
        if (count_missing(column) > 0)
            put_doubles("MISSING", i, column->missing, column->missing_count, out);
    }
    buffer_print(out, "static const Feature FEATURES[] = {\n");
    for (int i = 0; i < schema->feature_count; i++) {
        Feature feature = schema->features[i];
        const SchemaColumn *column = &schema->inputs[feature.column];
        if (feature.kind == FEATURE_LEVEL)
            feature.parameter = level_code(column, (int)feature.parameter);
        buffer_print(out, "    {%s, %d, %s, %s, %d, %s},\n", FEATURE_NAMES[feature.kind], feature.column,
                     literal(column->offset).text, literal(feature.parameter).text, count_missing(column),
                     count_missing(column) > 0 ? path_format("MISSING_%d", i).text : "0");
    }
    buffer_print(out, "};\n");
}

static void put_rules(const PredictorMember *member, int number, Buffer *out) {
    const Encoder *encoder = &member->model.encoder;
    buffer_print(out, "static const InputRule INPUTS_%d[] = {\n", number);
    for (const InputRule *rule = encoder->inputs; rule < encoder->inputs + encoder->input_count; rule++)
        buffer_print(out, "    {%s, %s, %s, %s, %s, %s},\n", literal(rule->fill).text,
                     literal(rule->mean).text, literal(rule->scale).text, literal(rule->low).text,
                     literal(rule->high).text, literal(rule->reach).text);
    buffer_print(out, "};\nstatic const OutputRule OUTPUTS_%d[] = {\n", number);
    for (int i = 0; i < encoder->output_count; i++) {
        const OutputRule *rule = &encoder->outputs[i];
        buffer_print(out, "    {%s, %s, %s, %d, %s},\n", literal(rule->mean).text, literal(rule->scale).text,
                     literal(rule->least).text, rule->is_logarithm, literal(member->weights[i]).text);
    }
    buffer_print(out, "};\n");
    if (encoder->mixing)
        put_doubles("MIXING", number, encoder->mixing, encoder->output_count * encoder->output_count, out);
}

// Nine digits tell all of float32's values apart. Subnormal ones change no prediction, and slow it down.
static void put_parameter(float value, size_t *position, Buffer *out) {
    buffer_print(out, "%s%#.9gf,", space_before((*position)++), isnormal(value) ? value : 0);
}

// The weights are transposed, so that a compiler can use vectors without changing the order of a sum.
static void put_network(const Model *model, int number, Buffer *out) {
    const Shape *shape = &model->shape;
    size_t position = 0;
    buffer_print(out, "static const float PARAMETERS_%d[] = {", number);
    for (size_t i = 0; i < shape_embedding(shape).end; i++)
        put_parameter(model->weights[i], &position, out);
    for (int index = 0; index <= shape->architecture.depth; index++) {
        Layer layer = shape_layer(shape, index);
        for (size_t i = 0; i < (size_t)layer.inputs; i++)
            for (size_t j = 0; j < (size_t)layer.outputs; j++)
                put_parameter(model->weights[layer.weight_at + j * layer.inputs + i], &position, out);
        for (size_t j = 0; j < (size_t)layer.outputs; j++)
            put_parameter(model->weights[layer.bias_at + j], &position, out);
    }
    buffer_print(out, "\n};\nstatic const int WIDTHS_%d[] = {", number);
    for (int index = 0; index <= shape->architecture.depth; index++)
        buffer_print(out, "%d, ", shape_layer(shape, index).inputs);
    buffer_print(out, "%d};\n", shape->outputs);
}

static void put_members(const Predictor *predictor, Buffer *out) {
    for (int i = 0; i < predictor->member_count; i++) {
        buffer_print(out, "\n");
        put_rules(&predictor->members[i], i, out);
        put_network(&predictor->members[i].model, i, out);
    }
    buffer_print(out, "\nstatic const Member MEMBERS[] = {\n");
    for (int i = 0; i < predictor->member_count; i++) {
        const Model *model = &predictor->members[i].model;
        buffer_print(out, "    {INPUTS_%d, %d, %d, WIDTHS_%d, %s, PARAMETERS_%d, %s, %d, OUTPUTS_%d},\n", i,
                     model->shape.embedded, model->shape.architecture.depth + 1, i,
                     ACTIVATION_NAMES[model->activation], i,
                     model->encoder.mixing ? path_format("MIXING_%d", i).text : "0",
                     predictor->members[i].first_target, i);
    }
    buffer_print(out, "};\n");
}

static int widest_layer(const Predictor *predictor) {
    int widest = 0;
    for (int i = 0; i < predictor->member_count; i++) {
        const Shape *shape = &predictor->members[i].model.shape;
        widest = MAX(widest, shape->outputs);
        for (int index = 0; index <= shape->architecture.depth; index++)
            widest = MAX(widest, shape_layer(shape, index).inputs);
    }
    return widest;
}

// All inputs are read before any output is written, so the two may share memory.
static void put_function(const Predictor *predictor, const char *name, Buffer *out) {
    buffer_print(out,
                 "\nenum { FEATURE_COUNT = %d, TARGET_COUNT = %d, MEMBER_COUNT = %d, WIDEST_LAYER = %d };\n\n"
                 "void %s(const double *inputs, double *outputs);\n\n"
                 "void %s(const double *inputs, double *outputs) {\n"
                 "    FeatureValue features[FEATURE_COUNT];\n"
                 "    float values[WIDEST_LAYER] = {0}, spare[WIDEST_LAYER];\n"
                 "    for (int i = 0; i < FEATURE_COUNT; i++)\n"
                 "        features[i] = feature_value(&FEATURES[i], inputs);\n"
                 "    for (int i = 0; i < TARGET_COUNT; i++)\n"
                 "        outputs[i] = 0;\n"
                 "    for (int i = 0; i < MEMBER_COUNT; i++)\n"
                 "        add_member(&MEMBERS[i], features, values, spare, outputs);\n"
                 "}\n",
                 predictor->schema.feature_count, predictor->schema.target_names.count,
                 predictor->member_count, widest_layer(predictor), name, name);
}

Status c_source_write(const char *path, const Predictor *predictor, Error *error) {
    if (model_takes_images(&predictor->members[0].model))
        return BAD_INPUT(error, "the model is a ResNet, and only models of tables are written as C; write a "
                                ".safetensors file, which torchvision's resnet18 takes");
    FilePath name = function_name(path);
    double stack_bytes = 2.0 * sizeof(double) * predictor->schema.feature_count +
                         2.0 * sizeof(float) * widest_layer(predictor);
    Buffer text = {0};
    put_manual(&predictor->schema, name.text, stack_bytes, &text);
    buffer_print(&text, "%s\n", C_RUNTIME);
    put_features(&predictor->schema, &text);
    put_members(predictor, &text);
    put_function(predictor, name.text, &text);
    Reader content = buffer_reader(&text);
    Status status = text.failed ? NO_MEMORY(error) : folder_make(path_parent(path).text, error);
    if (status == STATUS_OK)
        status = file_replace(path, &content, 1, error);
    buffer_free(&text);
    return status;
}
