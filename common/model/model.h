// One trained network, with its encoder.
#ifndef UFM_MODEL_MODEL_H
#define UFM_MODEL_MODEL_H

#include "common/model/encoder.h"
#include "common/network/shape.h"
#include "common/network/training.h"

#include <stdint.h>

typedef struct {
    Shape shape; // a linear model has no hidden layer
    const float *weights;
    Encoder encoder;      // that of a file from PyTorch changes nothing
    const char *job;      // the id of the job that trained it, or NULL
    ImageSize image_size; // that a ResNet was trained on; zero if not known
    Activation activation;
    bool names_activation; // a file from PyTorch may not, and is then taken for ReLU
    int64_t steps;         // written as a ResNet's num_batches_tracked, and not read
} Model;

static inline bool model_takes_images(const Model *model) {
    return model->shape.architecture.kind == ARCHITECTURE_RESNET18;
}

#endif
