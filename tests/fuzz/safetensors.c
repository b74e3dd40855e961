// Saved models, whole answers and init files.
#include "common/model/file.h"
#include "common/model/predictor.h"
#include "tests/fuzz/fuzz.h"

#include <math.h>

static void check_weights(const Model *model) {
    for (size_t i = 0; i < shape_parameter_count(&model->shape); i++)
        REQUIRE(isfinite(model->weights[i]));
}

// What predicting and exporting rely on: a row of gaps goes through each encoder, and the targets exist.
static void check_predictor(const Predictor *predictor, Arena *arena) {
    const Schema *schema = &predictor->schema;
    float *cells = ARENA_NEW(arena, float, schema->input_names.count);
    float *inputs = ARENA_NEW(arena, float, schema->feature_count);
    REQUIRE(cells && inputs && predictor->member_count > 0);
    for (int i = 0; i < schema->input_names.count; i++)
        cells[i] = NAN;
    for (int i = 0; i < predictor->member_count; i++) {
        const PredictorMember *member = &predictor->members[i];
        const Model *model = &member->model;
        check_weights(model);
        REQUIRE(model->encoder.input_count == schema->feature_count);
        REQUIRE(model->encoder.output_count == model->shape.outputs);
        REQUIRE(member->first_target >= 0);
        REQUIRE(member->first_target + model->shape.outputs <= schema->target_names.count);
        encoder_apply(&model->encoder, schema, cells, 1, inputs);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    FuzzFile file = fuzz_file_open(data, size);
    Arena arena = {0};
    Model model;
    Predictor predictor;
    Error error;
    Status status = model_load(file.path.text, &arena, &model, &error);
    REQUIRE(status == STATUS_OK || status == STATUS_BAD_INPUT);
    if (status == STATUS_OK)
        check_weights(&model);
    status = predictor_load(file.path.text, &arena, &predictor, &error);
    REQUIRE(status == STATUS_OK || status == STATUS_BAD_INPUT);
    if (status == STATUS_OK)
        check_predictor(&predictor, &arena);
    arena_free(&arena);
    fuzz_file_close(&file);
    return 0;
}
