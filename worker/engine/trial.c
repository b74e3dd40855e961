// The gap between two results is measured against the distance that each tensor travelled. A wrong kernel is
// off by about that whole distance. Rounding is off by far less, except where it flips a ReLU.
#include "worker/engine/trial.h"

#include "common/base/clock.h"
#include "worker/engine/arithmetic.h"
#include "worker/engine/device.h"
#include "worker/engine/plain.h"

#include <float.h>
#include <math.h>

enum { CHECKED_STEPS = 3 }; // a full batch, the epoch's last, and one of the next epoch
enum { WATCHED = 3 };       // members: the first two and the last, between which a wrong stride shows
enum { TRIES = 3 };         // rounding can move a tiny network far, but hardly on every draw of the data
enum { GAP_EVERY = 11 };    // of so many targets, one is unknown
enum { WARM_UP_STEPS = 2, TIMED_STEPS = 12, TIMED_TURNS = 2 };
enum { HOST_TURNS = 4, HOST_ROWS = 256 }; // a turn is one step, since a core may take a second for it

typedef struct {
    Arena arena;
    PackSpec whole, watched; // a CPU's members do not affect each other, so it trains the watched ones only
    float *starts[WATCHED];
    int64_t *diverged_at;
} Trial;

typedef struct {
    float *weights[WATCHED];
    double errors[WATCHED]; // before the steps, against targets of zero, which hide nothing of a prediction
} TrialResult;

static int watched_member(const PackSpec *spec, int index) {
    return index < WATCHED - 1 ? index : spec->member_count - 1;
}

static float *draw_values(Trial *trial, int draw, int stream, size_t count, float mean) {
    float *values = ARENA_NEW(&trial->arena, float, count);
    uint64_t key = random_key((uint64_t)draw, RANDOM_SELF_TEST, (uint64_t)stream);
    for (size_t i = 0; values && i < count; i++)
        values[i] = mean + random_signed_unit(key, i);
    return values;
}

// A pack's own rates may diverge, its own decays may hide the gradient, and its own epsilon may turn the
// rounding of a tiny gradient into a whole step.
static MemberSpec tame_member(const PackSpec *like, int index, bool clips) {
    MemberSpec member = like->members[index];
    member.error_map = NULL;
    member.seed = (uint64_t)index;
    member.learning_rate = like->optimizer == OPTIMIZER_SGD ? 0.02f : 0.002f;
    member.beta1 = 0.7;
    member.beta2 = 0.9;
    member.epsilon = 0.03;
    member.clip_norm = clips && index % 2 == 0 ? 0.25f : 0;
    member.weight_decay = index % 2 ? 0.05f : 0;
    member.feature_decay = 0.1f;
    member.warmup = MIN(member.warmup, 2);
    return member;
}

static Status set_up(Trial *trial, const PackSpec *like, int draw, Error *error) {
    int last = steps_per_epoch(like) - 1, rows = like->batch_size + (last ? rows_of_step(like, last) : 0);
    const float *inputs = draw_values(trial, draw, 0, (size_t)rows * like->input_count, 0);
    float *targets = draw_values(trial, draw, 1, (size_t)rows * widest_output(like), 0.5f);
    const float *zeros = ARENA_NEW(&trial->arena, float, (size_t)rows *widest_output(like));
    const float *row_weights = draw_values(trial, draw, 2, rows, 1);
    MemberSpec *members = ARENA_NEW(&trial->arena, MemberSpec, like->member_count + WATCHED);
    trial->diverged_at = ARENA_NEW(&trial->arena, int64_t, like->member_count);
    if (!inputs || !targets || !zeros || !row_weights || !members || !trial->diverged_at)
        return NO_MEMORY(error);
    for (size_t i = GAP_EVERY - 1; i < (size_t)rows * widest_output(like); i += GAP_EVERY)
        targets[i] = NAN;
    bool clips = pack_clips(like);
    for (int m = 0; m < like->member_count; m++) {
        members[m] = tame_member(like, m, clips);
        members[m].inputs[SPLIT_TRAIN] = members[m].inputs[SPLIT_TEST] = inputs;
        members[m].targets[SPLIT_TRAIN] = targets;
        members[m].targets[SPLIT_TEST] = zeros;
        members[m].row_weights[SPLIT_TRAIN] = members[m].row_weights[SPLIT_TEST] = m % 2 ? row_weights : NULL;
    }
    trial->whole = *like;
    trial->whole.rows[SPLIT_TRAIN] = trial->whole.rows[SPLIT_TEST] = rows;
    trial->whole.rows[SPLIT_VALIDATION] = 0;
    trial->whole.epochs = 2;
    trial->whole.members = members;
    trial->watched = trial->whole;
    trial->watched.members = members + like->member_count;
    trial->watched.member_count = MIN(like->member_count, WATCHED);
    // The last layer comes last, so the widest member's weights serve any member.
    Shape shape = widest_shape(like);
    for (int i = 0; i < trial->watched.member_count; i++) {
        members[like->member_count + i] = members[watched_member(like, i)];
        trial->starts[i] = ARENA_NEW(&trial->arena, float, shape_parameter_count(&shape));
        if (!trial->starts[i])
            return NO_MEMORY(error);
        draw_initial_weights(&shape, WATCHED * (uint64_t)draw + i, 1, trial->starts[i]);
    }
    return STATUS_OK;
}

// The members that are not watched start like the first.
static Status set_weights(const Trial *trial, const PackSpec *spec, Pack *pack, Error *error) {
    for (int m = 0, i = 0; m < spec->member_count; m++)
        TRY(pack_set_state(pack, m, trial->starts[m == watched_member(spec, i) ? i++ : 0], NULL, error));
    return STATUS_OK;
}

static Status exercise(Trial *trial, const PackSpec *spec, Pack *pack, TrialResult *result, Error *error) {
    int stride = widest_output(spec);
    double *errors = ARENA_NEW(&trial->arena, double, (size_t)spec->member_count *stride);
    if (!errors)
        return NO_MEMORY(error);
    TRY(set_weights(trial, spec, pack, error));
    TRY(pack_evaluate(pack, SPLIT_TEST, stride, errors, error));
    TRY(pack_train(pack, 0, CHECKED_STEPS, trial->diverged_at, error));
    for (int i = 0; i < trial->watched.member_count; i++) {
        int member = watched_member(spec, i);
        Shape shape = member_shape(spec, member);
        for (int output = 0; output < shape.outputs; output++)
            result->errors[i] += errors[member * stride + output];
        result->weights[i] = ARENA_NEW(&trial->arena, float, shape_parameter_count(&shape));
        TRY(result->weights[i] ? pack_get_state(pack, member, result->weights[i], NULL, error)
                               : NO_MEMORY(error));
    }
    return STATUS_OK;
}

static Status run(Trial *trial, const Path *path, Backend *backend, TrialResult *result, Error *error) {
    const PackSpec *spec = backend->operations->uses_host_memory ? &trial->watched : &trial->whole;
    Pack *pack;
    TRY(pack_create_on(path, backend, spec, &pack, error));
    Status status = exercise(trial, spec, pack, result, error);
    pack_destroy(pack);
    return status;
}

typedef struct {
    double error, update; // relative
} Tolerance;

static Tolerance tolerance_for(const PackSpec *spec, const Path *path, bool same_device) {
    int narrowest = MAX_WIDTH;
    for (int i = 0; i < spec->architecture.depth; i++)
        narrowest = MIN(narrowest, spec->architecture.widths[i]);
    double flip = 1 / sqrt((double)narrowest * spec->batch_size); // about what one flipped ReLU does
    if (spec->precision == PRECISION_FP32)
        return (Tolerance){2e-5, 0.001 + flip};
    bool rounds_alike = same_device || !path->rounds_as_plain;
    return (Tolerance){same_device ? 0.002 : 0.02 + flip, (rounds_alike ? 0.01 : 0.04) + flip};
}

// Whether tested[begin, end) went where the trusted went. If not, `gap` is the share by which it missed.
static bool travelled_alike(const float *start, const float *trusted, const float *tested, size_t begin,
                            size_t end, double tolerance, double *gap) {
    double travelled = 0, apart = 0, size = 0;
    for (size_t i = begin; i < end; i++) {
        travelled += ((double)trusted[i] - start[i]) * ((double)trusted[i] - start[i]);
        apart += ((double)trusted[i] - tested[i]) * ((double)trusted[i] - tested[i]);
        size += (double)start[i] * start[i];
    }
    *gap = sqrt(apart / travelled);
    // The first layers of a deep network may move by less than float32 resolves.
    return sqrt(apart) <= tolerance * sqrt(travelled) + FLT_EPSILON * sqrt(size);
}

static Status compare_member(const Trial *trial, int index, const TrialResult *trusted,
                             const TrialResult *tested, Tolerance tolerance, Error *error) {
    double gap = fabs(tested->errors[index] / trusted->errors[index] - 1);
    if (!(gap <= tolerance.error))
        return FAIL(error, "its predictions were off by %.2g%%", 100 * gap);
    Shape shape = member_shape(&trial->watched, index);
    for (int i = shape.architecture.depth; i >= 0; i--) {
        Layer layer = shape_layer(&shape, i);
        size_t bounds[] = {layer.weight_at, layer.bias_at, layer.bias_at + layer.outputs};
        for (int part = 0; part < 2; part++)
            if (!travelled_alike(trial->starts[index], trusted->weights[index], tested->weights[index],
                                 bounds[part], bounds[part + 1], tolerance.update, &gap))
                return FAIL(error, "its update of layer %d's %s was off by %.3g%%", i,
                            part ? "bias" : "weight", 100 * gap);
    }
    if (!travelled_alike(trial->starts[index], trusted->weights[index], tested->weights[index], 0,
                         shape_embedding(&shape).end, tolerance.update, &gap))
        return FAIL(error, "its update of the embedding was off by %.3g%%", 100 * gap);
    return STATUS_OK;
}

static Status compare_once(Trial *trial, const Path *path, Backend *backend, Backend *judge, bool *agree,
                           Error *error) {
    TrialResult trusted = {0}, tested = {0};
    TRY(run(trial, path, backend, &tested, error));
    TRY(run(trial, &plain_path, judge, &trusted, error));
    Tolerance tolerance = tolerance_for(&trial->whole, path, backend == judge);
    *agree = true;
    for (int i = 0; *agree && i < WATCHED && trusted.weights[i] && tested.weights[i]; i++)
        *agree = compare_member(trial, i, &trusted, &tested, tolerance, error) == STATUS_OK;
    return STATUS_OK;
}

static Status compare_draws(const PackSpec *like, const Path *path, Backend *backend, Backend *judge,
                            bool *agree, Error *error) {
    Status status = STATUS_OK;
    *agree = false;
    for (int draw = 0; draw < TRIES && status == STATUS_OK && !*agree; draw++) {
        Trial trial = {0};
        status = set_up(&trial, like, draw, error);
        if (status == STATUS_OK)
            status = compare_once(&trial, path, backend, judge, agree, error);
        arena_free(&trial.arena);
    }
    return status;
}

// Muon magnifies the faintest directions of a gradient some 500 times, and so would any flipped ReLU or
// coarse rounding. So the network is compared under AdamW, and Muon where neither can happen.
Status trial_compare(const PackSpec *like, const Path *path, Backend *backend, Backend *judge, bool *agree,
                     Error *error) {
    bool is_smooth = like->precision == PRECISION_FP32 && keeps_slopes(like->activation);
    if (like->optimizer != OPTIMIZER_MUON || is_smooth)
        return compare_draws(like, path, backend, judge, agree, error);
    PackSpec with_adamw = *like, smooth = *like;
    with_adamw.optimizer = OPTIMIZER_ADAMW;
    smooth.precision = PRECISION_FP32;
    smooth.activation = ACTIVATION_SILU;
    TRY(compare_draws(&with_adamw, path, backend, judge, agree, error));
    return *agree ? compare_draws(&smooth, path, backend, judge, agree, error) : STATUS_OK;
}

static Status time_steps(const Trial *trial, Pack *pack, const Backend *backend, double *seconds,
                         Error *error) {
    TRY(set_weights(trial, &trial->whole, pack, error));
    TRY(pack_train(pack, 0, WARM_UP_STEPS, trial->diverged_at, error));
    *seconds = INFINITY;
    for (int turn = 0; turn < TIMED_TURNS; turn++) {
        double taken;
        backend->operations->start_timing(backend->context);
        TRY(pack_train(pack, 0, TIMED_STEPS, trial->diverged_at, error));
        TRY(backend->operations->stop_timing(backend->context, &taken, error));
        *seconds = fmin(*seconds, taken / TIMED_STEPS);
    }
    return STATUS_OK;
}

static Status time_steps_on_host(const Trial *trial, Pack *pack, double *seconds, Error *error) {
    TRY(set_weights(trial, &trial->whole, pack, error));
    *seconds = INFINITY;
    for (int turn = 0; turn < HOST_TURNS; turn++) {
        double started = clock_now();
        TRY(pack_train(pack, 0, 1, trial->diverged_at, error));
        *seconds = fmin(*seconds, clock_now() - started);
    }
    return STATUS_OK;
}

Status trial_time(const PackSpec *like, const Path *path, Backend *backend, double *seconds, Error *error) {
    Trial trial = {0};
    Pack *pack = NULL;
    bool on_host = !backend->operations->start_timing;
    PackSpec timed = *like;
    if (on_host)
        timed.batch_size = MIN(timed.batch_size, HOST_ROWS);
    Status status = set_up(&trial, &timed, 0, error);
    if (status == STATUS_OK)
        status = pack_create_on(path, backend, &trial.whole, &pack, error);
    if (status == STATUS_OK)
        status = on_host ? time_steps_on_host(&trial, pack, seconds, error)
                         : time_steps(&trial, pack, backend, seconds, error);
    pack_destroy(pack);
    arena_free(&trial.arena);
    return status;
}
