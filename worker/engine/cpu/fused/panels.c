#include "worker/engine/cpu/fused/panels.h"

#include "worker/engine/cpu/fused/bf16.h"

typedef struct {
    const Network *network;
    const Product *product;
    ItemWork *sequel;
    const void *argument;
} PanelWork;

void for_each_panel(const Network *network, const Matrix *matrix, ItemWork *work, const void *argument) {
    if (network->threads && matrix->columns > matrix->stride) {
        threads_each(network->threads, work, argument, divide_up(matrix->columns, matrix->stride));
        return;
    }
    for (int panel = 0; panel * matrix->stride < matrix->columns; panel++)
        work(argument, panel);
}

static Matrix room_for(const Matrix *operand, float *room) {
    Matrix copy = *operand;
    copy.data = room;
    return copy;
}

// What one panel of the result needs of the right operand, or of a copy of it.
static Matrix right_part(const Product *product, Matrix right, int panel) {
    if (!product->right_transposed)
        return matrix_panel(&right, panel);
    right.data += (size_t)panel * product->result->stride * right.stride;
    return right;
}

static void multiply_panel(const void *opaque, int panel) {
    const PanelWork *work = opaque;
    const Network *network = work->network;
    const Product *whole = work->product;
    Matrix right = right_part(whole, *whole->right, panel), result = matrix_panel(whole->result, panel);
    Matrix gate = whole->gate ? matrix_panel(whole->gate, panel) : result;
    Product part = *whole;
    part.right = &right;
    part.result = &result;
    part.gate = &gate;
    part.bias = whole->bias ? whole->bias + panel * result.stride : NULL;
    part.first_column = panel * result.stride;
    if (rounds_operands(network, whole)) {
        Matrix left_room = room_for(whole->left, network->rounded[0]);
        Matrix right_room = right_part(whole, room_for(whole->right, network->rounded[1]), panel);
        multiply_narrowed(network->kernels, &part, &left_room, &right_room);
    } else {
        network->kernels->multiply(&part);
    }
    if (work->sequel)
        work->sequel(work->argument, panel);
}

void multiply_each_panel(const Network *network, const Product *product, ItemWork *sequel,
                         const void *argument) {
    if (rounds_operands(network, product)) {
        Matrix room = room_for(product->left, network->rounded[0]);
        narrow_left(network->kernels, product, &room);
    }
    for_each_panel(network, product->result, multiply_panel,
                   &(PanelWork){network, product, sequel, argument});
}
