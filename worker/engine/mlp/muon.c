// Muon's step over a back end's operations; worker/engine/muon.h has the formulas.
#include "worker/engine/mlp/mlp.h"

static void move_layer(const Mlp *mlp, const DevicePack *pack, Layer layer) {
    const Operations *operations = mlp->backend.operations;
    void *context = mlp->backend.context;
    int rows = layer.outputs, columns = layer.inputs + 1, side = MIN(rows, columns);
    bool wide = rows < columns;
    Tensor square = mlp->muon_squares[0], factor = mlp->muon_squares[1];
    MuonLayer muon = {layer, mlp->muon_layers[0]};
    TensorProduct squaring = {side,   side,   MAX(rows, columns),       muon.y,
                              muon.y, square, .left_transposed = !wide, .right_transposed = wide};
    operations->muon_blend(context, pack, &mlp->parameters, &muon);
    operations->multiply(context, pack, &squaring);
    operations->muon_normalize(context, pack, &muon, square, side);
    squaring.diagonal = MUON_SHIFT;
    for (int step = 0; step < NEWTON_SCHULZ_STEPS; step++) {
        Tensor next = mlp->muon_layers[(step + 1) % 2];
        squaring.left = squaring.right = muon.y;
        operations->multiply(context, pack, &squaring);
        operations->multiply(
            context, pack, &(TensorProduct){side, side, side, square, square, factor, .diagonal = MUON_LIFT});
        operations->multiply(context, pack,
                             &(TensorProduct){rows, columns, side, wide ? factor : muon.y,
                                              wide ? muon.y : factor, .result = next});
        muon.y = next;
    }
    operations->muon_descend(context, pack, &mlp->parameters, &muon);
}

void mlp_take_muon_step(const Mlp *mlp, const DevicePack *pack) {
    for (int i = 0; i < mlp->layout.layer_count - 1; i++)
        move_layer(mlp, pack, mlp->layout.layers[i]);
}
