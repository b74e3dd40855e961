// The training engine: plain structs in, numbers out. A Device and its packs belong to one thread.
// Parameters cross this interface in the layout of common/network/shape.h, for the member's own outputs.
#ifndef UFM_ENGINE_ENGINE_H
#define UFM_ENGINE_ENGINE_H

#include "common/base/buffer.h"
#include "common/base/error.h"
#include "worker/engine/spec.h"

typedef struct Device Device;
typedef struct Pack Pack;

typedef struct {
    DeviceKind kind;
    char name[96];         // the processor or the card
    char kernels[32];      // the code in use, such as "avx2"
    char uuid[48];         // of a GPU; empty for a CPU
    uint64_t memory;       // bytes free for packs on a GPU; 0 for a CPU
    int multiprocessors;   // of a GPU
    bool has_tensor_cores; // for tf32 and bf16; without them these precisions run as on a CPU
    bool unfit;            // it has computed wrong numbers
    char warning[256];     // why a fast path is not in use; usually empty
} DeviceInfo;

// Lists up to `capacity` visible GPUs, with name and uuid, and creates no context on them.
// Finding none is a failure whose text says why: STATUS_BAD_INPUT if this build has code for none of them.
Status device_list_gpus(DeviceInfo *gpus, int capacity, int *count, Error *error);

// `index` counts the visible GPUs, and is ignored for a CPU.
Status device_open(DeviceKind kind, int index, Device **device, Error *error);
void device_close(Device *device);
const DeviceInfo *device_info(const Device *device);

// Writes a line for each fast path that has fitted itself to the device, and says how.
Status device_describe_fit(Device *device, const char *indent, Buffer *lines, Error *error);

// The threads that a CPU's later packs use: one until this is called. A ResNet's bits depend on the number.
void device_set_threads(Device *device, int threads);

// Trains a few steps on each fast path and on the plain one, and on a GPU compares that with the CPU.
// A fast path that disagrees is dropped and named in the info's warning. Failure means: do not use the
// device.
Status device_self_test(Device *device, Error *error);

// Draws linear layers uniformly in ±1/√fan_in and convolutions normally with variance 2/fan_out; batch norms
// start as the identity. The hidden layers do not depend on the outputs. An embedding's frequencies are
// nearly normal with a deviation of `embedding_scale`, its phases uniform in ±π, and its mix like a linear
// layer.
void draw_initial_weights(const Shape *shape, uint64_t seed, float embedding_scale, float *weights);

// Every member needs pack_set_state before anything else. STATUS_NO_MEMORY invites a smaller pack.
// On a GPU, the first pack of a shape times the paths, checks the fastest, and may add to the info's warning.
// The first ResNet in each precision loads cuDNN. Either fails if the GPU disagrees with the CPU.
Status pack_create(Device *device, const PackSpec *spec, Pack **pack, Error *error);
void pack_destroy(Pack *pack);
const char *pack_path(const Pack *pack);

// Gives an MLP on a CPU another number of threads, at any time: its bits do not depend on it. Other packs
// keep theirs. After a failure it has one.
Status pack_set_threads(Pack *pack, int count, Error *error);

// How many of the first members to train together: all, unless a GPU is faster with the rest in another pack.
Status pack_fastest_size(Device *device, const PackSpec *spec, int *members, Error *error);

// `slots` is the optimiser's state, [member_slots][parameters]: SGD's velocity, or Adam's two moments. It may
// be NULL: zeros when set, not wanted when read. Adam takes its count of steps from pack_train's step
// numbers.
Status pack_set_state(Pack *pack, int member, const float *weights, const float *slots, Error *error);
Status pack_get_state(Pack *pack, int member, float *weights, float *slots, Error *error);

// A pack can keep a second copy of each member's weights, such as its best so far, where it trains. Keeping
// them converts nothing and does not wait for a GPU. Make room first; STATUS_NO_MEMORY invites a smaller
// pack.
Status pack_make_room_to_keep(Pack *pack, Error *error);
void pack_keep_weights(Pack *pack, const bool *chosen_members);
Status pack_get_kept_weights(Pack *pack, int member, float *weights, Error *error);

enum { NOT_DIVERGED = -1 };

// Takes steps [first_step, first_step + step_count), which may begin and end inside an epoch; the bits do not
// depend on how a run is cut into calls. diverged_at[member] becomes the first of these steps whose loss
// was not finite, or NOT_DIVERGED. A diverged member's state means nothing, and it disturbs no other.
Status pack_train(Pack *pack, int64_t first_step, int64_t step_count, int64_t *diverged_at, Error *error);

// A full pass. squared_errors[member * stride + output] becomes the sum over the split's rows of
// row weight × (error_map × (prediction − target))[output]², in which an unknown target has no error. It is
// NaN if any weight of that member is not finite.
Status pack_evaluate(Pack *pack, Split split, int stride, double *squared_errors, Error *error);

// The same for one member, into squared_errors[output].
Status pack_evaluate_member(Pack *pack, int member, Split split, double *squared_errors, Error *error);

// Predictions [count][outputs] and last hidden layer [count][width] for some rows. Either may be NULL.
Status pack_forward(Pack *pack, int member, Split split, int first_row, int count, float *predictions,
                    float *features, Error *error);

#endif
