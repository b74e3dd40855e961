#include "common/folder/event.h"

#include <limits.h>
#include <math.h>

// From version 3, this byte and `linear_mse` may follow the curve. No tail begins with it.
enum { LINEAR_MARK = 0x7f };

void event_encode(const Event *event, Buffer *out) {
    buffer_put_count(out, event->kind);
    buffer_put_u64(out, event->id);
    buffer_put_u64(out, event->lineage);
    buffer_put_count(out, (uint64_t)event->revision);
    buffer_put_count(out, event->status);
    state_ref_encode(&event->state, out);
    buffer_put(out, event->outcome.bytes, event->outcome.size);
    out->failed |= event->outcome.failed;
}

bool event_decode(Reader in, Event *event) {
    event->kind = (EventKind)read_int(&in, EVENT_KIND_COUNT - 1);
    event->id = read_u64(&in);
    event->lineage = read_u64(&in);
    event->revision = read_int(&in, INT_MAX);
    event->status = (JobStatus)read_int(&in, JOB_STATUS_COUNT - 1);
    event->state = state_ref_decode(&in);
    event->outcome = in;
    return !in.failed;
}

void outcome_clear(Outcome *outcome) {
    outcome->steps = 0;
    outcome->stopped_by = STOP_NEVER;
    outcome->kept_epoch = -1;
    outcome->seconds = outcome->ufm_mse = outcome->linear_mse = NAN;
    outcome->device = outcome->message = "";
    for (int i = 0; i < COLLAPSE_MEASURES; i++)
        outcome->nrc[i] = NAN;
    outcome->outputs = outcome->curve.count = 0;
}

void outcome_encode(const Outcome *outcome, Buffer *out) {
    buffer_put_count(out, (uint64_t)outcome->steps);
    buffer_put_double(out, outcome->seconds);
    buffer_put_text(out, outcome->device);
    buffer_put_text(out, outcome->message);
    buffer_put_double(out, outcome->ufm_mse);
    buffer_put(out, outcome->nrc, sizeof outcome->nrc);
    buffer_put_count(out, (uint64_t)outcome->outputs);
    for (int split = 0; split < DATA_SPLITS; split++)
        buffer_put(out, outcome->mse_by_output[split], sizeof(double) * outcome->outputs);
    curve_encode(&outcome->curve, out);
    if (!isnan(outcome->linear_mse)) {
        buffer_put(out, &(char){LINEAR_MARK}, 1);
        buffer_put_double(out, outcome->linear_mse);
    }
    if (outcome->stopped_by == STOP_NEVER && !curve_has_validation(&outcome->curve))
        return;
    buffer_put_count(out, outcome->stopped_by);
    buffer_put_count(out, (uint64_t)outcome->kept_epoch + 1);
    buffer_put(out, outcome->mse_by_output[SPLIT_VALIDATION], sizeof(double) * outcome->outputs);
    curve_encode_validation(&outcome->curve, out);
    curve_encode_relative(&outcome->curve, out);
}

static double decode_linear_mse(Reader *in) {
    char mark;
    if (in->size == 0 || *in->bytes != LINEAR_MARK)
        return NAN;
    read_into(in, &mark, 1);
    return read_double(in);
}

// Only a job with validation rows or an early end has a tail. In version 1 none had.
static void decode_tail(Reader *in, Outcome *outcome) {
    const Curve *curve = &outcome->curve;
    if (in->size == 0) {
        outcome->stopped_by = STOP_NEVER;
        outcome->kept_epoch =
            outcome->outputs && curve->count ? (int)curve->points[curve->count - 1].epoch : -1;
        for (int i = 0; i < outcome->outputs; i++)
            outcome->mse_by_output[SPLIT_VALIDATION][i] = NAN;
        return;
    }
    outcome->stopped_by = (StopRule)read_int(in, STOP_CONVERGED);
    outcome->kept_epoch = read_int(in, MAX_EPOCHS + 1) - 1;
    read_into(in, outcome->mse_by_output[SPLIT_VALIDATION], sizeof(double) * outcome->outputs);
    curve_decode_validation(in, &outcome->curve);
    if (in->size > 0) // from version 3
        curve_decode_relative(in, &outcome->curve);
}

void outcome_decode(Reader in, Outcome *outcome) {
    outcome->steps = (int64_t)read_count(&in, INT64_MAX);
    outcome->seconds = read_double(&in);
    outcome->device = read_text(&in);
    outcome->message = read_text(&in);
    outcome->ufm_mse = read_double(&in);
    read_into(&in, outcome->nrc, sizeof outcome->nrc);
    outcome->outputs = read_int(&in, MAX_TARGETS);
    for (int split = 0; split < DATA_SPLITS; split++)
        read_into(&in, outcome->mse_by_output[split], sizeof(double) * outcome->outputs);
    curve_decode(&in, &outcome->curve);
    outcome->linear_mse = decode_linear_mse(&in);
    decode_tail(&in, outcome);
    if (in.failed)
        outcome_clear(outcome);
}

int64_t outcome_steps(Reader in) {
    return (int64_t)read_count(&in, INT64_MAX);
}

double outcome_mse(const Outcome *outcome, Split split) {
    double sum = NAN;
    for (int i = 0; i < outcome->outputs; i++)
        if (!isnan(outcome->mse_by_output[split][i]))
            sum = (isnan(sum) ? 0 : sum) + outcome->mse_by_output[split][i];
    return sum;
}
