// A batch goes forward and backward one chunk of rows at a time, adding to the gradient; then the weights
// are updated. Nothing but the weights and the optimiser's slots pass from one step to the next.
//
// With H a layer's inputs and D its deltas, its three products are H × W, D × Wᵀ and Hᵀ × D. A ReLU has
// zeroed about half of the left operand of each; the other activations leave nothing to skip.
#include "worker/engine/cpu/fused/step.h"

#include "worker/engine/arithmetic.h"
#include "worker/engine/cpu/fused/bf16.h"

#include <math.h>

typedef struct {
    const uint32_t *indices;
    int rows;
    int batch_rows;
    Start gradient_start; // the first chunk of a batch overwrites the gradient
} Chunk;

static void multiply(const Network *network, const Product *product) {
    if (network->rounded[0])
        multiply_in_bf16(network->kernels, product, network->rounded);
    else
        network->kernels->multiply(product);
}

static void look_for_zeros(const FusedMember *member, int rows, Activations *activations) {
    const Kernels *kernels = member->network->kernels;
    activations->sparse = false;
    if (!activations->by_row.words || !member->finite)
        return;
    size_t nonzeros = kernels->find_pattern(&activations->values, rows, &activations->by_row);
    size_t entries = (size_t)rows * activations->values.columns;
    activations->sparse = 100 * nonzeros < kernels->skip_below_percent * entries;
}

static void forward_layer(const FusedMember *member, int index, int rows) {
    Network *network = member->network;
    const NetworkLayer *layer = &network->layers[index];
    Activations *inputs = &network->activations[index], *outputs = inputs + 1;
    FusedParameters parameters = layer_parameters(layer, member->parameters.values);
    bool rectifies = index < network->depth && network->activation == ACTIVATION_RELU;
    multiply(network, &(Product){
                          .left = &inputs->values,
                          .right = &parameters.weight,
                          .result = &outputs->values,
                          .pattern = inputs->sparse ? &inputs->by_row : NULL,
                          .rows = rows,
                          .depth = layer->inputs,
                          .start = START_BIAS,
                          .finish = rectifies ? FINISH_RELU : FINISH_STORE,
                          .bias = parameters.bias,
                      });
    if (outputs->slopes.data)
        network->kernels->activate_rows(network->activation, &outputs->values, rows, &outputs->slopes);
    look_for_zeros(member, rows, outputs);
}

void member_forward(const FusedMember *member, Split split, const uint32_t *indices, int rows) {
    Network *network = member->network;
    Selection inputs = {member->spec->inputs[split], member->pack->input_count, indices, rows};
    network->kernels->gather(&inputs, &network->activations[0].values);
    for (int i = 0; i <= network->depth; i++)
        forward_layer(member, i, rows);
}

// Sets the last layer's deltas, and returns the sum of the squared errors.
static float differentiate_loss(const FusedMember *member, const Chunk *chunk) {
    const Network *network = member->network;
    const MemberSpec *spec = member->spec;
    Selection targets = {spec->targets[SPLIT_TRAIN], spec->outputs, chunk->indices, chunk->rows};
    return network->kernels->compare(&network->activations[network->depth + 1].values, &targets,
                                     loss_scale(spec, chunk->batch_rows),
                                     &network->layers[network->depth].deltas);
}

static void add_to_gradient(const Network *network, int index, const Chunk *chunk) {
    const Kernels *kernels = network->kernels;
    const NetworkLayer *layer = &network->layers[index];
    const Activations *inputs = &network->activations[index];
    bool sparse = inputs->sparse && fills_a_panel(network, MIN(layer->inputs, layer->outputs));
    if (sparse)
        kernels->transpose_pattern(&inputs->by_row, chunk->rows, layer->inputs, &inputs->by_column);
    kernels->sum_rows(&layer->deltas, chunk->rows, chunk->gradient_start, layer->gradient.bias);
    multiply(network, &(Product){
                          .left = &inputs->values,
                          .right = &layer->deltas,
                          .result = &layer->gradient.weight,
                          .left_transposed = true,
                          .pattern = sparse ? &inputs->by_column : NULL,
                          .rows = layer->inputs,
                          .depth = chunk->rows,
                          .start = chunk->gradient_start,
                      });
}

// Sets the deltas of the layer before `index`.
static void propagate_deltas(const FusedMember *member, int index, const Chunk *chunk) {
    const Network *network = member->network;
    const NetworkLayer *layer = &network->layers[index], *previous = layer - 1;
    const Activations *inputs = &network->activations[index], *outputs = inputs + 1;
    FusedParameters parameters = layer_parameters(layer, member->parameters.values);
    bool last = index == network->depth, penalised = last && member->spec->penalty == PENALTY_FEATURES;
    if (penalised)
        network->kernels->scale(&inputs->values, chunk->rows, feature_pull(member->spec, chunk->batch_rows),
                                &previous->deltas);
    multiply(network, &(Product){
                          .left = &layer->deltas,
                          .right = &parameters.weight,
                          .result = &previous->deltas,
                          .right_transposed = true,
                          // The deltas are zero wherever the outputs are.
                          .pattern = outputs->sparse ? &outputs->by_row : NULL,
                          .rows = chunk->rows,
                          .depth = last ? member->spec->outputs : layer->outputs,
                          .start = penalised ? START_RESULT : START_ZERO,
                          .finish = inputs->slopes.data ? FINISH_SCALE : FINISH_GATE,
                          .gate = inputs->slopes.data ? &inputs->slopes : &inputs->values,
                      });
}

// Returns the sum of the squared errors.
static float train_chunk(const FusedMember *member, const Chunk *chunk) {
    member_forward(member, SPLIT_TRAIN, chunk->indices, chunk->rows);
    float squared_error = differentiate_loss(member, chunk);
    for (int i = member->network->depth; i >= 0; i--) {
        add_to_gradient(member->network, i, chunk);
        if (i > 0)
            propagate_deltas(member, i, chunk);
    }
    return squared_error;
}

static void choose_rows(const Kernels *kernels, const StepRows *batch, int offset, int count,
                        uint32_t *indices) {
    if (batch->shuffle)
        kernels->shuffle(&batch->order, batch->first + offset, count, indices);
    else
        consecutive_rows(batch->first + offset, count, indices);
}

// Leaves the batch's gradient in the layers, and returns the sum of its squared errors.
static float train_batch(const FusedMember *member, int64_t step) {
    StepRows batch = step_rows(member->pack, member->spec, step);
    int rows = rows_of_step(member->pack, step);
    uint32_t indices[CHUNK_ROWS];
    float squared_error = 0;
    for (int done = 0; done < rows; done += CHUNK_ROWS) {
        Chunk chunk = {indices, MIN(rows - done, CHUNK_ROWS), rows, done == 0 ? START_ZERO : START_RESULT};
        choose_rows(member->network->kernels, &batch, done, chunk.rows, indices);
        squared_error += train_chunk(member, &chunk);
    }
    return squared_error;
}

static float gradient_squares(const Network *network) {
    double squares = 0;
    for (int i = 0; i <= network->depth; i++) {
        const NetworkLayer *layer = &network->layers[i];
        squares +=
            network->kernels->sum_squares(&layer->gradient.weight, layer->inputs, layer->gradient.bias);
    }
    return (float)squares;
}

static void update_weights(FusedMember *member, int64_t step) {
    const Network *network = member->network;
    UpdateRule rule = update_rule(member->pack, member->spec, step);
    if (member->spec->clip_norm > 0)
        rule.gradient_scale = clipping_scale(member->spec->clip_norm, gradient_squares(network));
    member->finite = network->kernels->update(&rule, &member->parameters);
}

bool member_step(FusedMember *member, int64_t step) {
    if (!member->finite)
        return false;
    float squared_error = train_batch(member, step);
    update_weights(member, step);
    return isfinite(squared_error);
}
