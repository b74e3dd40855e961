// make_pytorch_cases.py draws the same data: change the two together.
#include "tests/worker/engine/problem.h"

#include <math.h>
#include <stdlib.h>

struct Allocation {
    Allocation *next;
    void *data;
};

static void *allocate_or_abort(size_t count, size_t size) {
    void *data = calloc(MAX(count, 1), size);
    if (!data)
        abort();
    return data;
}

void *problem_allocate(Problem *problem, size_t count, size_t size) {
    Allocation *allocation = allocate_or_abort(1, sizeof *allocation);
    *allocation = (Allocation){problem->allocations, allocate_or_abort(count, size)};
    problem->allocations = allocation;
    return allocation->data;
}

static float *draw(Problem *problem, uint64_t seed, int stream, size_t count) {
    float *values = problem_allocate(problem, count, sizeof *values);
    uint64_t key = random_key(seed, RANDOM_SELF_TEST, stream);
    for (size_t i = 0; i < count; i++)
        values[i] = random_signed_unit(key, i);
    return values;
}

enum { ERROR_MAP_STREAM = 2 * DATA_SPLITS, GAP_STREAMS = 8, ROW_WEIGHT_STREAMS = GAP_STREAMS + SPLIT_COUNT };

static int stream_of(Split split, bool targets) {
    return split == SPLIT_VALIDATION ? ERROR_MAP_STREAM + 1 + targets : (int)split + DATA_SPLITS * targets;
}

// The first member's, unless the recipe gives each its own.
static const float *draw_inputs(Problem *problem, const Recipe *recipe, int member, Split split) {
    if (member > 0 && !recipe->inputs_differ)
        return problem->members[0].inputs[split];
    return draw(problem, member, stream_of(split, false),
                (size_t)problem->spec.rows[split] * problem->spec.input_count);
}

// An input plus noise, so that there is something to learn.
static const float *draw_targets(Problem *problem, const MemberSpec *member, Split split, bool gaps) {
    size_t rows = problem->spec.rows[split], inputs = problem->spec.input_count, outputs = member->outputs;
    float *targets = draw(problem, member->seed, stream_of(split, true), rows * outputs);
    for (size_t row = 0; row < rows; row++)
        for (size_t i = 0; i < outputs; i++)
            targets[row * outputs + i] += member->inputs[split][row * inputs + i % inputs];
    const float *lots = draw(problem, member->seed, GAP_STREAMS + (int)split, rows * outputs);
    for (size_t i = 0; gaps && i < rows * outputs; i++)
        targets[i] = lots[i] > 0.4f ? NAN : targets[i];
    return targets;
}

static const float *draw_row_weights(Problem *problem, const MemberSpec *member, Split split) {
    size_t rows = problem->spec.rows[split];
    float *weights = draw(problem, member->seed, ROW_WEIGHT_STREAMS + (int)split, rows);
    for (size_t row = 0; row < rows; row++)
        weights[row] += 1;
    return weights;
}

static const double *draw_error_map(Problem *problem, const MemberSpec *member) {
    size_t count = (size_t)member->outputs * member->outputs;
    const float *values = draw(problem, member->seed, ERROR_MAP_STREAM, count);
    double *map = problem_allocate(problem, count, sizeof *map);
    for (size_t i = 0; i < count; i++)
        map[i] = values[i];
    return map;
}

Problem *problem_create(const Recipe *recipe) {
    Problem *problem = allocate_or_abort(1, sizeof *problem);
    PackSpec *spec = &problem->spec;
    *spec = recipe->spec;
    spec->members = problem->members;
    for (int m = 0; m < spec->member_count; m++) {
        MemberSpec *member = &problem->members[m];
        *member = recipe->members[m];
        for (Split split = 0; split < SPLIT_COUNT; split++) {
            member->inputs[split] = draw_inputs(problem, recipe, m, split);
            member->targets[split] = draw_targets(problem, member, split, recipe->incomplete);
            if (recipe->incomplete && member->seed % 2 == 0)
                member->row_weights[split] = draw_row_weights(problem, member, split);
        }
        member->error_map = recipe->maps_errors ? draw_error_map(problem, member) : NULL;
        Shape shape = member_shape(spec, m);
        problem->weights[m] = problem_allocate(problem, shape_parameter_count(&shape), sizeof(float));
        draw_initial_weights(&shape, member->seed, 1, problem->weights[m]);
    }
    return problem;
}

void problem_destroy(Problem *problem) {
    while (problem->allocations) {
        Allocation *allocation = problem->allocations;
        problem->allocations = allocation->next;
        free(allocation->data);
        free(allocation);
    }
    free(problem);
}

size_t problem_parameter_count(const Problem *problem, int member) {
    Shape shape = member_shape(&problem->spec, member);
    return shape_parameter_count(&shape);
}
