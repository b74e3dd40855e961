// A product is taken one panel of its result at a time, and a network's threads share out the panels. No sum
// crosses panels, so the bits do not depend on which thread takes which.
#ifndef UFM_FUSED_PANELS_H
#define UFM_FUSED_PANELS_H

#include "worker/engine/cpu/fused/network.h"

static inline bool rounds_operands(const Network *network, const Product *product) {
    return network->rounded[0] && !product->unrounded;
}

// Calls `work` for each panel of a matrix.
void for_each_panel(const Network *network, const Matrix *matrix, ItemWork *work, const void *argument);

// Calls `sequel`, if there is one, for each panel as soon as it is done, while it is in that thread's cache.
void multiply_each_panel(const Network *network, const Product *product, ItemWork *sequel,
                         const void *argument);

// The same, without what a narrow layer has no need of, and would feel the cost of.
static inline void multiply_by_panels(const Network *network, Product *product, ItemWork *sequel,
                                      const void *argument) {
    product->half_blocks = network->kernels->half_blocks;
    if (rounds_operands(network, product) || product->result->columns > product->result->stride) {
        multiply_each_panel(network, product, sequel, argument);
        return;
    }
    network->kernels->multiply(product);
    if (sequel)
        sequel(argument, 0);
}

#endif
