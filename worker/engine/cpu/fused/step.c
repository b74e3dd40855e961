// A batch goes forward and backward one chunk of rows at a time, adding to the gradient. A wide network
// updates each panel of weights as soon as its gradient is whole, unless clipping or Muon needs more of it.
// Nothing but the weights and the optimiser's slots pass from one step to the next.
//
// With H a layer's inputs and D its deltas, its three products are H × W, D × Wᵀ and Hᵀ × D. A ReLU has
// zeroed about half of the left operand of each; the other activations leave nothing to skip.
#include "worker/engine/cpu/fused/step.h"

#include "worker/engine/arithmetic.h"
#include "worker/engine/cpu/fused/muon.h"
#include "worker/engine/cpu/fused/panels.h"

#include <math.h>
#include <stdatomic.h>

enum { CACHED_PARAMETERS = 1 << 15 }; // so few stay in L2 for a whole step

typedef struct {
    UpdateRule rule;
    atomic_bool finite; // all the new weights are
} Update;

typedef struct {
    const uint32_t *indices;
    int rows;
    int batch_rows;
    Start gradient_start; // the first chunk of a batch overwrites the gradient
    Update *update;       // NULL unless this chunk is to make it
} Chunk;

// What follows a forward product.
typedef struct {
    const Network *network;
    const Activations *outputs;
    int rows;
    atomic_size_t *nonzeros; // NULL if zeros are not looked for
} Activating;

// What follows a gradient's product.
typedef struct {
    const FusedMember *member;
    int layer;
    const Chunk *chunk;
} Learning;

static void activate_panel(const void *opaque, int panel) {
    const Activating *work = opaque;
    const Kernels *kernels = work->network->kernels;
    Matrix values = matrix_panel(&work->outputs->values, panel);
    if (work->outputs->slopes.data) {
        Matrix slopes = matrix_panel(&work->outputs->slopes, panel);
        kernels->activate_rows(work->network->activation, &values, work->rows, &slopes);
    } else if (work->nonzeros) {
        Pattern pattern = work->outputs->by_row;
        pattern.words += pattern_size(&pattern, panel * values.stride);
        *work->nonzeros += kernels->find_pattern(&values, work->rows, &pattern);
    }
}

static void forward_layer(const FusedMember *member, int index, int rows) {
    Network *network = member->network;
    const NetworkLayer *layer = &network->layers[index];
    Activations *inputs = &network->activations[index], *outputs = inputs + 1;
    FusedParameters parameters = layer_parameters(layer, member->parameters.values);
    bool rectifies = index < network->depth && network->activation == ACTIVATION_RELU;
    bool seeks_zeros = outputs->by_row.words && member->finite;
    atomic_size_t nonzeros = 0;
    Product product = {.left = &inputs->values,
                       .right = &parameters.weight,
                       .result = &outputs->values,
                       .pattern = inputs->sparse ? &inputs->by_row : NULL,
                       .rows = rows,
                       .depth = layer->inputs,
                       .start = START_BIAS,
                       .finish = rectifies ? FINISH_RELU : FINISH_STORE,
                       .bias = parameters.bias};
    if (index == network->depth && layer->outputs <= QUAD && !network->rounded[0]) {
        network->kernels->multiply_head(&product);
        return;
    }
    multiply_by_panels(network, &product, activate_panel,
                       &(Activating){network, outputs, rows, seeks_zeros ? &nonzeros : NULL});
    size_t entries = (size_t)rows * outputs->values.columns;
    outputs->sparse = seeks_zeros && 100 * nonzeros < network->kernels->skip_below_percent * entries;
}

static Embedder embedder_of(const FusedMember *member, Split split, const uint32_t *indices, int rows) {
    return (Embedder){{member->spec->inputs[split], member->pack->input_count, indices, rows},
                      member->pack->embedded,
                      embedding_parameters(member->network, member->parameters.values)};
}

void member_forward(const FusedMember *member, Split split, const uint32_t *indices, int rows) {
    Network *network = member->network;
    Embedder embedder = embedder_of(member, split, indices, rows);
    if (embedder.embedded > 0)
        network->kernels->embed(&embedder, &network->activations[0].values);
    else
        network->kernels->gather(&embedder.inputs, &network->activations[0].values);
    for (int i = 0; i <= network->depth; i++)
        forward_layer(member, i, rows);
}

// Sets the last layer's deltas, and returns the sum of the squared errors.
static float differentiate_loss(const FusedMember *member, const Chunk *chunk) {
    const Network *network = member->network;
    const MemberSpec *spec = member->spec;
    Selection targets = {spec->targets[SPLIT_TRAIN], spec->outputs, chunk->indices, chunk->rows};
    return network->kernels->compare(&network->activations[network->depth + 1].values, &targets,
                                     loss_scale(spec, chunk->batch_rows), spec->row_weights[SPLIT_TRAIN],
                                     &network->layers[network->depth].deltas);
}

static void update_runs(const FusedMember *member, Update *update, const ParameterRun *runs, int count) {
    for (int i = 0; i < count; i++)
        if (!member->network->kernels->update(&update->rule, &member->parameters, runs[i]))
            update->finite = false;
}

static void update_panel(const void *opaque, int panel) {
    const Learning *work = opaque;
    const Network *network = work->member->network;
    const NetworkLayer *layer = &network->layers[work->layer];
    const UpdateRule *rule = &work->chunk->update->rule;
    Matrix shape = matrix_panel(&layer->gradient.weight, panel);
    size_t weights = layer->weight_at + panel * shape.panel_size;
    size_t bias = layer->bias_at + (size_t)panel * shape.stride;
    float decay = work->layer == network->depth ? rule->head_decay : rule->other_decay;
    const ParameterRun runs[] = {{weights, weights + shape.panel_size, decay},
                                 {bias, bias + shape.columns, rule->other_decay}};
    update_runs(work->member, work->chunk->update, runs, COUNT_OF(runs));
}

static void complete_gradient(const void *opaque, int panel) {
    const Learning *work = opaque;
    const Network *network = work->member->network;
    const NetworkLayer *layer = &network->layers[work->layer];
    Matrix deltas = matrix_panel(&layer->deltas, panel);
    network->kernels->sum_rows(&deltas, work->chunk->rows, work->chunk->gradient_start,
                               layer->gradient.bias + panel * deltas.stride);
    if (work->chunk->update)
        update_panel(work, panel);
}

// Hᵀ × D would fill each vector with the few outputs and much padding. Dᵀ × H has the same sums, and fills it
// with inputs.
static void multiply_head_transposed(const Network *network, const Chunk *chunk) {
    const NetworkLayer *head = &network->layers[network->depth];
    const Matrix *sums = &network->head_gradient, *gradient = &head->gradient.weight;
    Product product = {.left = &head->deltas,
                       .right = &network->activations[network->depth].values,
                       .result = sums,
                       .left_transposed = true,
                       .rows = head->outputs,
                       .depth = chunk->rows,
                       .start = chunk->gradient_start};
    multiply_by_panels(network, &product, NULL, NULL);
    for (int panel = 0, input = 0; input < head->inputs; panel++) {
        Matrix from = matrix_panel(sums, panel);
        for (int i = 0; i < from.columns; i++, input++)
            for (int output = 0; output < ROW_MULTIPLE; output++)
                gradient->data[input * gradient->stride + output] = from.data[output * from.stride + i];
    }
}

static void add_to_gradient(const FusedMember *member, int index, const Chunk *chunk) {
    const Network *network = member->network;
    const NetworkLayer *layer = &network->layers[index];
    if (index == network->depth && network->head_gradient.data) {
        multiply_head_transposed(network, chunk);
        complete_gradient(&(Learning){member, index, chunk}, 0);
        return;
    }
    const Activations *inputs = &network->activations[index];
    bool sparse = inputs->sparse && fills_a_panel(network->kernels, MIN(layer->inputs, layer->outputs));
    if (sparse)
        network->kernels->transpose_pattern(&inputs->by_row, chunk->rows, layer->inputs, &inputs->by_column);
    Product product = {.left = &inputs->values,
                       .right = &layer->deltas,
                       .result = &layer->gradient.weight,
                       .left_transposed = true,
                       .pattern = sparse ? &inputs->by_column : NULL,
                       .rows = layer->inputs,
                       .depth = chunk->rows,
                       .start = chunk->gradient_start};
    multiply_by_panels(network, &product, complete_gradient, &(Learning){member, index, chunk});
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
    Product product = {.left = &layer->deltas,
                       .right = &parameters.weight,
                       .result = &previous->deltas,
                       .right_transposed = true,
                       // The deltas are zero wherever the outputs are.
                       .pattern = outputs->sparse ? &outputs->by_row : NULL,
                       .rows = chunk->rows,
                       .depth = last ? member->spec->outputs : layer->outputs,
                       .start = penalised ? START_RESULT : START_ZERO,
                       .finish = inputs->slopes.data ? FINISH_SCALE : FINISH_GATE,
                       .gate = inputs->slopes.data ? &inputs->slopes : &inputs->values};
    multiply_by_panels(network, &product, NULL, NULL);
}

// The features are the first of the first layer's inputs. The others need no deltas.
static void add_to_embedding_gradient(const FusedMember *member, const Chunk *chunk) {
    const Network *network = member->network;
    const NetworkLayer *layer = &network->layers[0];
    const Activations *outputs = &network->activations[1];
    FusedParameters parameters = layer_parameters(layer, member->parameters.values);
    Product product = {.left = &layer->deltas,
                       .right = &parameters.weight,
                       .result = &network->embedding.deltas,
                       .right_transposed = true,
                       .pattern = outputs->sparse ? &outputs->by_row : NULL,
                       .rows = chunk->rows,
                       .depth = layer->outputs};
    multiply_by_panels(network, &product, NULL, NULL);
    Embedder embedder = embedder_of(member, SPLIT_TRAIN, chunk->indices, chunk->rows);
    network->kernels->embedding_gradient(&embedder, &network->embedding.deltas, chunk->gradient_start,
                                         &network->embedding.gradient);
}

// Returns the sum of the squared errors.
static float train_chunk(const FusedMember *member, const Chunk *chunk) {
    member_forward(member, SPLIT_TRAIN, chunk->indices, chunk->rows);
    float squared_error = differentiate_loss(member, chunk);
    for (int i = member->network->depth; i >= 0; i--) {
        if (i > 0)
            propagate_deltas(member, i, chunk); // while the layer's weights are still the old ones
        else if (member->pack->embedded > 0)
            add_to_embedding_gradient(member, chunk);
        add_to_gradient(member, i, chunk);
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

// Leaves the batch's gradient in the layers, and returns the sum of its squared errors. `update` may be NULL.
static float train_batch(const FusedMember *member, int64_t step, Update *update) {
    StepRows batch = step_rows(member->pack, member->spec, step);
    int rows = rows_of_step(member->pack, step);
    uint32_t indices[CHUNK_ROWS];
    float squared_error = 0;
    for (int done = 0; done < rows; done += CHUNK_ROWS) {
        Chunk chunk = {indices, MIN(rows - done, CHUNK_ROWS), rows, done == 0 ? START_ZERO : START_RESULT,
                       done + CHUNK_ROWS >= rows ? update : NULL};
        choose_rows(member->network->kernels, &batch, done, chunk.rows, indices);
        squared_error += train_chunk(member, &chunk);
    }
    return squared_error;
}

static float gradient_squares(const Network *network) {
    double squares = network->kernels->sum_squares(&network->embedding.gradient, EMBEDDING_PARAMETERS, NULL);
    for (int i = 0; i <= network->depth; i++) {
        const NetworkLayer *layer = &network->layers[i];
        squares +=
            network->kernels->sum_squares(&layer->gradient.weight, layer->inputs, layer->gradient.bias);
    }
    return (float)squares;
}

static void update_embedding(const FusedMember *member, Update *update) {
    ParameterRun run = {0, member->network->layers[0].weight_at, update->rule.other_decay};
    update_runs(member, update, &run, member->pack->embedded > 0);
}

static void update_layers(const FusedMember *member, Update *update) {
    const Network *network = member->network;
    int first = 0;
    if (update->rule.optimizer == OPTIMIZER_MUON)
        for (; first < network->depth; first++)
            if (!muon_update_layer(network, &network->layers[first], &update->rule, &member->parameters))
                update->finite = false;
    if (network->threads) {
        for (int i = first; i <= network->depth; i++)
            for_each_panel(network, &network->layers[i].gradient.weight, update_panel,
                           &(Learning){member, i, &(Chunk){.update = update}});
        return;
    }
    const NetworkLayer *head = &network->layers[network->depth];
    const ParameterRun runs[] = {
        {network->layers[first].weight_at, head->weight_at, update->rule.other_decay},
        {head->weight_at, head->bias_at, update->rule.head_decay},
        {head->bias_at, network->parameter_count, update->rule.other_decay}};
    update_runs(member, update, runs, COUNT_OF(runs));
}

bool member_step(FusedMember *member, int64_t step) {
    if (!member->finite)
        return false;
    Update update = {update_rule(member->pack, member->spec, step), .finite = true};
    bool clips = member->spec->clip_norm > 0;
    bool by_panels = !clips && update.rule.optimizer != OPTIMIZER_MUON &&
                     member->network->parameter_count > CACHED_PARAMETERS;
    float squared_error = train_batch(member, step, by_panels ? &update : NULL);
    if (clips)
        update.rule.gradient_scale =
            clipping_scale(member->spec->clip_norm, gradient_squares(member->network));
    if (!by_panels)
        update_layers(member, &update);
    update_embedding(member, &update);
    member->finite = update.finite;
    return isfinite(squared_error);
}
