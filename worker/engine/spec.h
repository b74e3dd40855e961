// What a pack trains, as plain structs, and the rules that every back end shares.
#ifndef UFM_ENGINE_SPEC_H
#define UFM_ENGINE_SPEC_H

#include "common/network/random.h"
#include "common/network/shape.h"
#include "common/network/training.h"

#include <stdbool.h>

// One network of a pack.
typedef struct {
    int outputs;
    bool shuffle;
    const float *inputs[SPLIT_COUNT];      // [rows][input_count]; members may share an array
    const float *targets[SPLIT_COUNT];     // [rows][outputs], as trained on; likewise. NaN is unknown.
    const float *row_weights[SPLIT_COUNT]; // [rows], by which a row's loss and errors are multiplied; or NULL
    const double *error_map; // [outputs][outputs]: turns a residual into reported units; or NULL
    uint64_t seed;           // of the row order
    float learning_rate;
    float momentum;               // SGD's
    double beta1, beta2, epsilon; // Adam's, also under Muon; the betas are below 1
    float clip_norm;              // 0 for no clipping
    float weight_decay;  // on every parameter, or on the last weight matrix alone under PENALTY_FEATURES
    float feature_decay; // read under PENALTY_FEATURES only
    Schedule schedule;
    int64_t warmup; // in steps
    Loss loss;
    Penalty penalty;
} MemberSpec;

// What a ResNet reads in place of `inputs`. The pixels stay in host memory and are read a batch at a time, so
// they may be a read-only mapping far larger than RAM. The member's targets are compacted, as an MLP's are.
typedef struct {
    const uint8_t *pixels[DATA_SPLITS]; // [rows][stored.height][stored.width][IMAGE_CHANNELS]
    ImageSize stored, resized;          // equal if the images are not to be resized
    RowRange
        held_out; // of pixels[SPLIT_TRAIN]: the training split skips them, and they are the validation split
} Images;

// Networks that train in lockstep. Everything pointed to must outlive the pack.
typedef struct {
    Architecture architecture;
    int input_count;
    int rows[SPLIT_COUNT]; // there may be no test rows, and no validation rows
    int batch_size;        // at most the training rows
    int64_t epochs;        // the whole length, which the schedule needs
    Precision precision;
    Activation activation; // of an MLP
    Optimizer optimizer;
    int member_count;
    const MemberSpec *members;
    Images images;    // of a ResNet, whose packs have one member
    const char *path; // that a resumed pack had, and keeps if the device still trusts it; or NULL
    int embedded;     // as in a Shape
} PackSpec;

static inline Shape member_shape(const PackSpec *spec, int member) {
    Shape shape = {spec->architecture, spec->input_count, spec->members[member].outputs, spec->embedded};
    return shape;
}

static inline bool is_resnet(const PackSpec *spec) {
    return spec->architecture.kind == ARCHITECTURE_RESNET18;
}

static inline int widest_output(const PackSpec *spec) {
    int widest = 0;
    for (int m = 0; m < spec->member_count; m++)
        widest = MAX(widest, spec->members[m].outputs);
    return widest;
}

static inline Shape widest_shape(const PackSpec *spec) {
    Shape shape = {spec->architecture, spec->input_count, widest_output(spec), spec->embedded};
    return shape;
}

static inline int member_slots(const PackSpec *spec, int member) {
    return optimizer_slots(spec->optimizer, spec->members[member].momentum);
}

// The most that any member has.
static inline int pack_slots(const PackSpec *spec) {
    int most = 0;
    for (int m = 0; m < spec->member_count; m++)
        most = MAX(most, member_slots(spec, m));
    return most;
}

static inline bool pack_clips(const PackSpec *spec) {
    for (int m = 0; m < spec->member_count; m++)
        if (spec->members[m].clip_norm > 0)
            return true;
    return false;
}

// The last batch of an epoch may be short.
HOST_AND_DEVICE static inline int steps_per_epoch(const PackSpec *spec) {
    return (spec->rows[SPLIT_TRAIN] + spec->batch_size - 1) / spec->batch_size;
}

HOST_AND_DEVICE static inline RowOrder epoch_order(uint64_t seed, int64_t epoch, int rows) {
    return row_order(random_key(seed, RANDOM_EPOCH_ORDER, (uint64_t)epoch), (uint32_t)rows);
}

#endif
