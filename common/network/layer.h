// A linear layer in a flat array of parameters.
#ifndef UFM_NETWORK_LAYER_H
#define UFM_NETWORK_LAYER_H

#include <stddef.h>

typedef struct {
    int inputs, outputs;
    size_t weight_at, bias_at; // positions in the flat array
} Layer;

#endif
