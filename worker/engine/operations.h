// What a back end does for a model. Every operation covers all the members of a pack.
//
// Pointers lead to the back end's memory unless they are called `host`. Operations run in order but may
// return before they have run, so they report nothing: the next call with a Status returns the first failure.
// They learn the step from a counter in that memory, so a recorded run of steps can be replayed later on.
#ifndef UFM_ENGINE_OPERATIONS_H
#define UFM_ENGINE_OPERATIONS_H

#include "worker/engine/muon.h"
#include "worker/engine/resnet/operations.h"

// Every member's part of a tensor, and every parameter array, starts at a multiple of this many elements:
// in float32, a GPU's cache line.
enum { TENSOR_ALIGNMENT = 32 };

// One dense row-major array a member, `stride` elements apart.
typedef struct {
    void *data;
    size_t stride;
    bool bf16; // and otherwise float32
} Tensor;

enum { NORM_PARTS = 128 };

// Room for a back end to work out one member's update in.
typedef struct {
    UpdateRule rule;
    float squares[NORM_PARTS]; // partial sums of the gradient's
} UpdateScratch;

// A pack as the back end sees it: `spec` and its members point into the back end's memory.
typedef struct {
    PackSpec spec;
    int outputs;            // of the widest member; the others are padded with zeros
    bool stores_bf16;       // every operand of a product, and every gradient, is a bfloat16 tensor
    bool clips;             // some member does
    UpdateScratch *updates; // [members]
    int64_t *step;          // the step being taken
    int64_t *diverged_at;   // [members]
} DevicePack;

enum { ROWS_OF_STEP = -1 };

typedef struct {
    Split split;
    int first_row; // of consecutive rows; or ROWS_OF_STEP, for each member's batch of the current step
    int rows;
    Tensor inputs;                                     // [rows][input_count]
    Tensor targets, predictions, predictions_gradient; // [rows][outputs]
} Batch;

typedef enum {
    LAYER_HIDDEN,   // followed by the activation
    LAYER_FEATURES, // the last hidden layer, on which the feature penalty acts
    LAYER_HEAD,     // no activation; its outputs are padded
} LayerRole;

typedef struct {
    LayerRole role;
    Activation activation;
    int rows, inputs, outputs;
    Tensor input, input_gradient;   // [rows][inputs]; the first layer's gradient has no data
    Tensor output, output_gradient; // [rows][outputs]
    Tensor slopes; // [rows][outputs], in float32; no data for a head, or unless the activation keeps them
    Tensor weight, weight_gradient; // [outputs][inputs]
    Tensor bias, bias_gradient;     // [outputs]
    void *scratch;                  // of scratch_bytes
} Linear;

// All of a model's parameters. Padding is zero and stays so.
typedef struct {
    Tensor values, gradients;
    Tensor operands; // what products read: the values, or a bfloat16 copy that the update writes
    Tensor slots[MAX_OPTIMIZER_SLOTS]; // the first pack_slots of them have data
    size_t trained_begin;        // running statistics come before this, and the update leaves them alone
    size_t head_begin, head_end; // where the last weight matrix lies
    size_t muon_begin, muon_end; // the layers that the update leaves to Muon; empty under another optimiser
} Parameters;

// The periodic embedding of a batch.
typedef struct {
    int rows, inputs, embedded;
    Tensor input;                   // [rows][inputs], in float32
    Tensor output, output_gradient; // [rows][EMBEDDING_FEATURES × embedded + inputs]
    Tensor values, gradients;       // [EMBEDDING_PARAMETERS][embedded]; the values in float32
} EmbeddingPass;

HOST_AND_DEVICE static inline size_t embedded_width(const EmbeddingPass *pass) {
    return (size_t)EMBEDDING_FEATURES * pass->embedded + pass->inputs;
}

// result [rows][columns] = left [rows][depth] × right [depth][columns], plus `diagonal` on its diagonal, all
// in float32. The shapes are taken after transposing.
typedef struct {
    int rows, columns, depth;
    Tensor left, right, result;
    bool left_transposed, right_transposed;
    float diagonal;
} TensorProduct;

// A hidden layer under Muon; muon.h has the formulas.
typedef struct {
    Layer layer;
    Tensor y; // [outputs][inputs + 1], with the bias last
} MuonLayer;

HOST_AND_DEVICE static inline size_t muon_entries(const MuonLayer *muon) {
    return (size_t)muon->layer.outputs * (muon->layer.inputs + 1);
}

// Where an MLP's layers lie in its Parameters.
typedef struct {
    int layer_count;
    Layer layers[MAX_DEPTH + 1];
} MlpLayout;

typedef struct {
    bool uses_host_memory; // so data need not be copied

    Status (*allocate)(void *context, size_t bytes, void **memory, Error *error);
    void (*release)(void *context, void *memory);
    void (*clear)(void *context, void *memory, size_t bytes);
    // Between two arrays that do not overlap.
    void (*copy)(void *context, void *to, const void *from, size_t bytes);
    // `host` may be reused as soon as this returns.
    void (*upload)(void *context, void *memory, const void *host, size_t bytes);
    // Waits for all earlier operations, as an upload may.
    Status (*download)(void *context, void *host, const void *memory, size_t bytes, Error *error);

    // Fills the batch's inputs and targets.
    void (*gather)(void *context, const DevicePack *pack, const Batch *batch);
    // Reads the layer's sizes only.
    size_t (*scratch_bytes)(const DevicePack *pack, const Linear *layer);
    void (*linear_forward)(void *context, const DevicePack *pack, const Linear *layer);
    // For each of some consecutive layers, from the last: finds the other three gradients from
    // output_gradient, feature penalty and activation included. Only the parameters' and the first input's
    // need to be left behind.
    void (*linear_backward)(void *context, const DevicePack *pack, const Linear *layers, int count);
    // Fills predictions_gradient, and notes the step in diverged_at at a member's first non-finite loss.
    void (*loss)(void *context, const DevicePack *pack, const Batch *batch);
    void (*embed)(void *context, const DevicePack *pack, const EmbeddingPass *pass);
    // Fills the gradients from output_gradient.
    void (*embedding_gradient)(void *context, const DevicePack *pack, const EmbeddingPass *pass);
    // Clips each member's gradient, and takes its optimiser's step. Leaves the rule in pack->updates.
    void (*update)(void *context, const DevicePack *pack, const Parameters *parameters);
    // The parts of Muon's step, which follows the update. The first fills y, and the last moves the layer by
    // it.
    void (*muon_blend)(void *context, const DevicePack *pack, const Parameters *parameters,
                       const MuonLayer *muon);
    // `square` is [side][side], the product of y and its transpose.
    void (*muon_normalize)(void *context, const DevicePack *pack, const MuonLayer *muon, Tensor square,
                           int side);
    void (*multiply)(void *context, const DevicePack *pack, const TensorProduct *product);
    void (*muon_descend)(void *context, const DevicePack *pack, const Parameters *parameters,
                         const MuonLayer *muon);
    void (*next_step)(void *context, const DevicePack *pack);
    // Adds to sums [members][outputs] the batch's squared errors, as pack_evaluate defines them.
    void (*add_errors)(void *context, const DevicePack *pack, const Batch *batch, double *sums);
    // Sets those sums to NaN for each member with a non-finite parameter.
    void (*flag_non_finite)(void *context, const DevicePack *pack, const Parameters *parameters,
                            double *sums);

    const ImageOperations *images;

    // Optional. Operations between the first two calls are recorded instead of run.
    void (*begin_recording)(void *context);
    Status (*end_recording)(void *context, void **recording, Error *error);
    void (*replay)(void *context, void *recording);
    void (*release_recording)(void *context, void *recording);

    // Optional. The device's own time for the operations between the two calls.
    void (*start_timing)(void *context);
    Status (*stop_timing)(void *context, double *seconds, Error *error);

    // Optional. Takes whole steps of a small MLP without leaving the chip. It does not use the step counter.
    bool (*fits_on_chip)(const void *context, const MlpLayout *layout, Activation activation, int slots);
    void (*train_on_chip)(void *context, const DevicePack *pack, const MlpLayout *layout,
                          const Parameters *parameters, int64_t first_step, int64_t step_count);
} Operations;

typedef struct {
    const Operations *operations;
    void *context;
    int threads;      // that its image operations may use on the host
    bool stores_bf16; // it can take an MLP's tensors in bfloat16
} Backend;

// Of a float32 tensor.
HOST_AND_DEVICE static inline float *tensor_of(Tensor tensor, int member) {
    return (float *)tensor.data + (size_t)member * tensor.stride;
}

static inline size_t tensor_bytes(Tensor tensor, size_t elements) {
    return elements * (tensor.bf16 ? sizeof(uint16_t) : sizeof(float));
}

// The rest of each member's array.
static inline Tensor tensor_from(Tensor tensor, size_t elements) {
    tensor.data = (char *)tensor.data + tensor_bytes(tensor, elements);
    return tensor;
}

static inline size_t aligned_count(size_t floats) {
    return (floats + TENSOR_ALIGNMENT - 1) / TENSOR_ALIGNMENT * TENSOR_ALIGNMENT;
}

#endif
