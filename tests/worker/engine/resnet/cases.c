// Between them the cases have both losses, penalties and schedules, momentum and none, a short last batch,
// resizing up and down and not at all, and a last layer for each of a GPU's two ways to compute one.
//
// From the usual start, another library's rounding flips a ReLU more often than not, and a second step
// magnifies that. So only one case starts there, for one step, and the others' ReLUs are settled.
#include "tests/worker/engine/resnet/cases.h"

#include "tests/worker/engine/check.h"
#include "worker/engine/resnet/check.h"
#include "worker/engine/resnet/operations.h"

static const struct {
    int rows, batch_size, epochs, steps;
    ImageSize stored, resized;
    MemberSpec member;
} settings[CASE_COUNT] = {
    {.rows = 5,
     .batch_size = 3,
     .epochs = 1,
     .steps = 2,
     .stored = {33, 39},
     .resized = {33, 39},
     .member = {.outputs = 2,
                .seed = 3,
                .shuffle = true,
                .learning_rate = 0.01f,
                .momentum = 0.9f,
                .weight_decay = 0.01f}},
    {.rows = 3,
     .batch_size = 3,
     .epochs = 2,
     .steps = 2,
     .stored = {19, 47},
     .resized = {37, 27},
     .member = {.outputs = MOST_OUTPUTS,
                .learning_rate = 0.01f,
                .weight_decay = 0.5f,
                .feature_decay = 0.02f,
                .schedule = SCHEDULE_STEP,
                .loss = LOSS_MEAN,
                .penalty = PENALTY_FEATURES}},
    {.rows = 4,
     .batch_size = 4,
     .epochs = 1,
     .steps = 1,
     .stored = {33, 39},
     .resized = {33, 39},
     .member = {.outputs = 1, .learning_rate = 0.01f}},
};

static void draw_data(int index, Case *problem) {
    uint64_t key = random_key(index, RANDOM_SELF_TEST, 0);
    size_t image = image_bytes(settings[index].stored);
    for (size_t i = 0; i < settings[index].rows * image; i++)
        problem->pixels[i] = (uint8_t)(random_bits(key, i) % (256 - 40 * (i / image)));
    for (int i = 0; i < COUNT_OF(problem->targets); i++)
        problem->targets[i] = 2 * random_signed_unit(key, i);
    problem->member.targets[SPLIT_TRAIN] = problem->targets;
    problem->member.targets[SPLIT_TEST] = problem->targets + problem->member.outputs;
    problem->spec.images.pixels[SPLIT_TRAIN] = problem->pixels;
    problem->spec.images.pixels[SPLIT_TEST] = problem->pixels + image;
}

Status case_create(int index, Case *problem, Error *error) {
    *problem = (Case){.member = settings[index].member, .steps = settings[index].steps};
    problem->spec =
        (PackSpec){.architecture = RESNET18,
                   .rows = {settings[index].rows, settings[index].rows - 1},
                   .batch_size = settings[index].batch_size,
                   .epochs = settings[index].epochs,
                   .member_count = 1,
                   .members = &problem->member,
                   .images = {{NULL}, settings[index].stored, .resized = settings[index].resized}};
    Shape shape = member_shape(&problem->spec, 0);
    problem->count = shape_parameter_count(&shape);
    problem->pixels = malloc(settings[index].rows * image_bytes(settings[index].stored));
    problem->start = calloc(3 * problem->count, sizeof(float));
    if (!problem->pixels || !problem->start)
        return NO_MEMORY(error);
    problem->state = problem->start + problem->count;
    problem->velocity = problem->state + problem->count;
    draw_data(index, problem);
    draw_initial_weights(&shape, index, 1, problem->start);
    if (index != CASE_USUAL_START)
        settle_relus(index, problem->start);
    return STATUS_OK;
}

void case_destroy(Case *problem) {
    free(problem->pixels);
    free(problem->start);
}

Status case_train(Case *problem, Pack *pack, int first_step, int step_count, Error *error) {
    int64_t diverged_at;
    TRY(pack_set_state(pack, 0, first_step ? problem->state : problem->start,
                       first_step ? problem->velocity : NULL, error));
    TRY(pack_train(pack, first_step, step_count, &diverged_at, error));
    CHECK(diverged_at == NOT_DIVERGED, error);
    return pack_get_state(pack, 0, problem->state, problem->velocity, error);
}

Status case_evaluate(Case *problem, Pack *pack, Error *error) {
    TRY(pack_evaluate(pack, SPLIT_TEST, MOST_OUTPUTS, problem->errors, error));
    return pack_forward(pack, 0, SPLIT_TEST, 0, problem->spec.rows[SPLIT_TEST], problem->predictions,
                        problem->features, error);
}
