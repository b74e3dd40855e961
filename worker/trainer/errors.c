#include "worker/trainer/errors.h"

#include "common/base/macros.h"

#include <math.h>
#include <string.h>

enum { VALUES_AT_ONCE = 16 * MAX_TARGETS, MOST_ROWS_AT_ONCE = 1024 };

static double *sums_of(const PackRun *run, Split split, int position) {
    return run->errors[split] + (size_t)position * run->workload->samples->target_count;
}

Status evaluate_pack(PackRun *run, Split first, Split last, Error *error) {
    for (Split split = first; split <= last; split++)
        if (run->spec.rows[split] > 0)
            TRY(pack_evaluate(run->pack, split, run->workload->samples->target_count, run->errors[split],
                              error));
    return STATUS_OK;
}

Status evaluate_member(PackRun *run, int position, Split first, Split last, Error *error) {
    for (Split split = first; split <= last; split++)
        if (run->spec.rows[split] > 0)
            TRY(pack_evaluate_member(run->pack, position, split, sums_of(run, split, position), error));
    return STATUS_OK;
}

static const SchemaColumn *targets_of(const PackRun *run, const Member *member) {
    return run->workload->pack_order->dataset.schema.targets + job_first_target(&member->job->job);
}

static int rows_at_once(const Member *member, int rows_left) {
    return MIN(rows_left, MIN(MOST_ROWS_AT_ONCE, VALUES_AT_ONCE / member->shape.outputs));
}

static Status sum_errors_by_row(PackRun *run, int position, Split split, Error *error) {
    const Member *member = &run->members[position];
    const Samples *samples = &member->samples;
    const SchemaColumn *targets = targets_of(run, member);
    int n = member->shape.outputs, first_target = job_first_target(&member->job->job);
    double *sums = sums_of(run, split, position), scale = member->settings.of[KEY_TARGET_SCALE];
    float outputs[VALUES_AT_ONCE];
    memset(sums, 0, sizeof(double) * n);
    for (int first = 0, count; first < samples->rows[split]; first += count) {
        count = rows_at_once(member, samples->rows[split] - first);
        TRY(pack_forward(run->pack, position, split, first, count, outputs, NULL, error));
        for (size_t row = (size_t)first; row < (size_t)first + count; row++) {
            const float *cells = samples->targets[split] + row * samples->target_count + first_target;
            double weight = samples->weights[split] ? samples->weights[split][row] : 1;
            for (int i = 0; i < n; i++) {
                double predicted = encoder_unbounded_target(&member->encoder, outputs + (row - first) * n, i);
                double miss = scale * (predicted - targets[i].offset - cells[i]);
                sums[i] += isnan(cells[i]) ? 0 : weight * miss * miss;
            }
        }
    }
    return STATUS_OK;
}

// The engine sees no error in a target that was constant in training, though other rows may differ.
Status restate_errors(PackRun *run, int position, Split first, Split last, Error *error) {
    const Encoder *encoder = &run->members[position].encoder;
    bool differs = false;
    for (int i = 0; i < encoder->output_count; i++)
        differs |= encoder->outputs[i].is_logarithm || encoder->outputs[i].scale == 0;
    for (Split split = first; differs && split <= last; split++)
        TRY(sum_errors_by_row(run, position, split, error));
    return STATUS_OK;
}

double output_error(const PackRun *run, Split split, int position, int output) {
    double known = run->members[position].known[split][output];
    return known > 0 ? sums_of(run, split, position)[output] / known : NAN;
}

double member_error(const PackRun *run, Split split, int position) {
    const Member *member = &run->members[position];
    double sum = run->spec.rows[split] ? 0 : NAN;
    for (int output = 0; output < member->shape.outputs; output++)
        sum += member->known[split][output] > 0 ? output_error(run, split, position, output) : 0;
    return sum;
}

double member_relative_error(const PackRun *run, int position) {
    const Member *member = &run->members[position];
    double sum = run->spec.rows[SPLIT_VALIDATION] ? 0 : NAN;
    for (int output = 0; output < member->shape.outputs; output++) {
        double variance = spectrum_variance(&member->targets.spectrum, output);
        if (variance > 0 && member->known[SPLIT_VALIDATION][output] > 0)
            sum += output_error(run, SPLIT_VALIDATION, position, output) / variance;
    }
    return sum / member->shape.outputs;
}

Status predict_validation_rows(PackRun *run, int position, float *cells, Error *error) {
    const Member *member = &run->members[position];
    const SchemaColumn *targets = targets_of(run, member);
    int n = member->shape.outputs;
    float outputs[VALUES_AT_ONCE];
    for (int first = 0, count; first < member->held_out.count; first += count) {
        count = rows_at_once(member, member->held_out.count - first);
        TRY(pack_forward(run->pack, position, SPLIT_VALIDATION, first, count, outputs, NULL, error));
        for (int row = 0; row < count; row++)
            for (int i = 0; i < n; i++)
                *cells++ =
                    (float)(encoder_target(&member->encoder, outputs + row * n, i) - targets[i].offset);
    }
    return STATUS_OK;
}
