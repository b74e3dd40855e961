// The multi-layer perceptron, written once over a back end's operations.
#ifndef UFM_ENGINE_MLP_MLP_H
#define UFM_ENGINE_MLP_MLP_H

#include "worker/engine/memory.h"

typedef struct {
    Backend backend;
    Activation activation;
    MlpLayout layout;
    Parameters parameters;
    Tensor activations[MAX_DEPTH];      // [rows][width], of each hidden layer
    Tensor slopes[MAX_DEPTH];           // likewise, if the activation keeps them
    Tensor gradients[2];                // of the activations; layers take turns
    Tensor embedded, embedded_gradient; // [rows][the first layer's inputs], if there is an embedding
    Tensor muon_layers[2];              // each holds any hidden layer, under Muon
    Tensor muon_squares[2];             // and these the square of its shorter side
    void *scratch;
} Mlp;

MlpLayout mlp_layout(const PackSpec *spec, int outputs);

// Makes room for batches of up to `rows` rows. Everything is held by `memory`.
Status mlp_create(Mlp *mlp, Memory *memory, const DevicePack *pack, int rows, int slots, Error *error);

// Fills the batch's predictions. `pack` may be a part of the whole pack, beginning at `first_member`.
void mlp_forward(const Mlp *mlp, const DevicePack *pack, int first_member, const Batch *batch);

// Fills the parameters' gradients, after mlp_forward and the loss.
void mlp_backward(const Mlp *mlp, const DevicePack *pack, const Batch *batch);

// Moves the hidden layers, after the update has moved the rest.
void mlp_take_muon_step(const Mlp *mlp, const DevicePack *pack);

// The last hidden layer, after mlp_forward.
Tensor mlp_features(const Mlp *mlp);

// These convert one member's parameters, on the host, between the layout of `shape` and the padded one.
void mlp_pad(const Mlp *mlp, const Shape *shape, const float *flat, float *padded);
void mlp_unpad(const Mlp *mlp, const Shape *shape, const float *padded, float *flat);

#endif
