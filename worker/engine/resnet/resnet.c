// ResNet-18's passes. build.c has wired the layers together, so a pass only calls them in order.
#include "worker/engine/resnet/resnet.h"

#include "worker/engine/arithmetic.h"

#include <sys/mman.h>
#include <unistd.h>

static const uint8_t *image_at(const Images *images, Split split, int row) {
    if (split == SPLIT_VALIDATION)
        row += images->held_out.first;
    else if (split == SPLIT_TRAIN && row >= images->held_out.first)
        row += images->held_out.count;
    return images->pixels[split == SPLIT_TEST ? SPLIT_TEST : SPLIT_TRAIN] + row * image_bytes(images->stored);
}

static void find_images(const Resnet *net, Split split, StepRows rows, int count) {
    for (int i = 0; i < count; i++)
        net->host_images[i] = image_at(&net->spec->images, split, step_row(&rows, i));
}

// Shuffled images that are not in RAM would otherwise be read a page fault at a time, while nothing trains.
static void read_ahead(const Resnet *net, int64_t step) {
    int count = rows_of_step(net->spec, step);
    find_images(net, SPLIT_TRAIN, step_rows(net->spec, net->spec->members, step), count);
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    for (int i = 0; i < count; i++) {
        size_t lead = (uintptr_t)net->host_images[i] % page;
        (void)posix_madvise((void *)(net->host_images[i] - lead),
                            lead + image_bytes(net->spec->images.stored), POSIX_MADV_WILLNEED);
    }
}

void resnet_load(const Resnet *net, const Batch *batch, int64_t step) {
    bool training = batch->first_row == ROWS_OF_STEP;
    StepRows consecutive = {.first = batch->first_row};
    find_images(net, batch->split, training ? step_rows(net->spec, net->spec->members, step) : consecutive,
                batch->rows);
    net->backend.operations->images->load(net->workspace, net->host_images, batch->rows, net->images);
    if (training)
        read_ahead(net, step + 1);
}

static Linear head_for(const Resnet *net, const Batch *batch) {
    Linear head = net->head;
    head.rows = batch->rows;
    head.output = batch->predictions;
    head.output_gradient = batch->predictions_gradient;
    return head;
}

void resnet_forward(const Resnet *net, const DevicePack *pack, const Batch *batch) {
    const ImageOperations *images = net->backend.operations->images;
    for (int i = 0; i < RESNET_UNITS; i++) {
        images->convolve(net->workspace, i, batch->rows);
        images->normalize(net->workspace, &net->norms[i], batch->rows, batch->first_row == ROWS_OF_STEP);
        if (i == 0)
            images->max_pool(net->workspace, &net->max_pool, batch->rows);
    }
    images->mean_pool(net->workspace, &net->mean_pool, batch->rows);
    Linear head = head_for(net, batch);
    net->backend.operations->linear_forward(net->backend.context, pack, &head);
}

void resnet_backward(const Resnet *net, const DevicePack *pack, const Batch *batch) {
    const ImageOperations *images = net->backend.operations->images;
    Linear head = head_for(net, batch);
    net->backend.operations->linear_backward(net->backend.context, pack, &head, 1);
    float pull = feature_pull(net->spec->members, batch->rows);
    images->mean_pool_backward(net->workspace, &net->mean_pool, batch->rows, pull);
    for (int i = RESNET_UNITS - 1; i >= 0; i--) {
        if (i == 0)
            images->max_pool_backward(net->workspace, &net->max_pool, batch->rows);
        images->normalize_backward(net->workspace, &net->norms[i], batch->rows);
        images->convolve_backward(net->workspace, i, batch->rows);
    }
}

// Swaps the last two axes of [count][rows][columns].
static void transpose_each(const float *from, float *to, int count, int rows, int columns) {
    for (int i = 0; i < count; i++, from += rows * columns, to += rows * columns)
        for (int row = 0; row < rows; row++)
            for (int column = 0; column < columns; column++)
                to[column * rows + row] = from[row * columns + column];
}

// Only the convolutions' weights differ. Returns the floats in a state.
static size_t convert_state(const Resnet *net, const float *from, float *to, bool channels_last) {
    size_t done = 0;
    for (int i = 0; i < RESNET_UNITS; i++) {
        ResnetUnit unit = resnet_unit(i);
        int taps = unit.kernel * unit.kernel;
        memcpy(to + done, from + done, (unit.weight_at - done) * sizeof(float));
        transpose_each(from + unit.weight_at, to + unit.weight_at, unit.outputs,
                       channels_last ? unit.inputs : taps, channels_last ? taps : unit.inputs);
        done = unit.scale_at;
    }
    size_t count = net->parameters.head_end + net->head.outputs;
    memcpy(to + done, from + done, (count - done) * sizeof(float));
    return count;
}

void resnet_to_channels_last(const Resnet *net, const float *flat, float *inner) {
    size_t count = convert_state(net, flat, inner, true);
    memset(inner + count, 0, (net->parameters.values.stride - count) * sizeof(float));
}

void resnet_from_channels_last(const Resnet *net, const float *inner, float *flat) {
    convert_state(net, inner, flat, false);
}
