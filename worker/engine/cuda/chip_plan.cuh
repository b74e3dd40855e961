// Where the persistent kernel keeps a network in shared memory. Sizes and places count quads of four floats.
//
// Widths are padded with zeros to whole quads. Rows are an odd number of quads apart, so that threads which
// read consecutive rows use different banks.
#ifndef UFM_ENGINE_CUDA_CHIP_PLAN_CUH
#define UFM_ENGINE_CUDA_CHIP_PLAN_CUH

#include "worker/engine/cuda/gpu.cuh"

namespace ufm {

constexpr int MOST_CHIP_LAYERS = 9;
constexpr int LEAST_TILE_ROWS = 32; // with fewer, most threads would idle
constexpr int PARTIAL_QUADS = 5;    // a thread's share of a gradient: 4 × 4 weights and 4 biases

// A tile of activations, which the backward pass overwrites with their gradient.
struct ChipMatrix {
    int at, quads, pitch;
};

struct ChipLayer {
    Layer global; // where it lies in device memory
    ChipMatrix input, output;
    ChipMatrix input_slopes; // if the activation keeps them, and the layer is not the first
    int weight_at, bias_at;  // within the parameters; the weight's rows have the input's pitch
};

struct ChipPlan {
    Activation activation;
    int layer_count;
    ChipLayer layers[MOST_CHIP_LAYERS];
    int parameter_quads; // the parameters come first, then their gradients, then any slots
    int partials_at, rule_at;
    int tile_rows; // of a batch, taken at a time
    ChipMatrix targets;
    int total_quads;
};

inline ChipMatrix place_matrix(ChipPlan &plan, int width) {
    int quads = divide_up(width, 4);
    ChipMatrix matrix = {plan.total_quads, quads, quads | 1};
    plan.total_quads += plan.tile_rows * matrix.pitch;
    return matrix;
}

inline ChipPlan plan_with_tile(const MlpLayout &layout, Activation activation, int slots, int tile_rows) {
    ChipPlan plan = {};
    plan.activation = activation;
    plan.layer_count = layout.layer_count;
    plan.tile_rows = tile_rows;
    for (int i = 0; i < layout.layer_count; i++) {
        ChipLayer &layer = plan.layers[i];
        layer.global = layout.layers[i];
        int output_quads = divide_up(layer.global.outputs, 4);
        layer.weight_at = plan.parameter_quads;
        layer.bias_at = layer.weight_at + 4 * output_quads * (divide_up(layer.global.inputs, 4) | 1);
        plan.parameter_quads = layer.bias_at + output_quads;
    }
    plan.partials_at = (2 + slots) * plan.parameter_quads;
    plan.rule_at = plan.partials_at + PARTIAL_QUADS * THREADS;
    plan.total_quads = plan.rule_at + divide_up<int>(sizeof(UpdateRule), sizeof(float4));
    for (int i = 0; i < layout.layer_count; i++) {
        ChipLayer &layer = plan.layers[i];
        layer.input = i > 0 ? plan.layers[i - 1].output : place_matrix(plan, layer.global.inputs);
        if (i > 0 && keeps_slopes(activation))
            layer.input_slopes = place_matrix(plan, layer.global.inputs);
        layer.output = place_matrix(plan, layer.global.outputs);
    }
    plan.targets = place_matrix(plan, layout.layers[layout.layer_count - 1].outputs);
    return plan;
}

// Takes the largest tile that fits, and returns false if none does.
inline bool plan_chip(const MlpLayout &layout, Activation activation, int slots, size_t limit_bytes,
                      ChipPlan *plan) {
    if (layout.layer_count > MOST_CHIP_LAYERS ||
        layout.layers[layout.layer_count - 1].bias_at * sizeof(float) > limit_bytes)
        return false;
    for (int tile_rows = THREADS; tile_rows >= LEAST_TILE_ROWS; tile_rows /= 2) {
        *plan = plan_with_tile(layout, activation, slots, tile_rows);
        if (plan->total_quads * sizeof(float4) <= limit_bytes)
            return true;
    }
    return false;
}

} // namespace ufm

#endif
