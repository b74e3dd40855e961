// A trained network, with all that is needed to apply it.
#ifndef UFM_MODEL_MODEL_H
#define UFM_MODEL_MODEL_H

#include "common/base/text.h"
#include "common/network/shape.h"
#include "common/ufm/transform.h"

#include <stdint.h>

// In the data file's units, y = target_inverse × network((x − input.mean) / input.scale) + target_mean.
// A ResNet has no inputs to count or name, and no `input`: the engine prepares its images.
typedef struct {
    Shape shape;
    const float *weights;
    InputTransform input;                 // NULL arrays in a file without transforms, as one from PyTorch is
    double *target_mean, *target_inverse; // [outputs] and [outputs][outputs]; NULL likewise
    TextList input_names, target_names;   // empty likewise
    const char *job;                      // the id of the job that trained it, or NULL
    ImageSize image_size;                 // that a ResNet was trained on; zero if not known
    Activation activation;
    bool names_activation; // a file from PyTorch may not, and is then taken for ReLU
    int64_t steps;         // written as a ResNet's num_batches_tracked, and not read
} Model;

#endif
