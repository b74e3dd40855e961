// Everything here follows from one table of the convolutions.
#include "common/network/resnet.h"

#include <stdio.h>

enum { TENSORS_OF_UNIT = 5, ALL_HALVINGS = 5 };

static const struct {
    UnitRole role;
    int block, inputs, outputs, kernel, stride, halvings;
} convolutions[RESNET_UNITS] = {
    {UNIT_STEM, 0, IMAGE_CHANNELS, 64, 7, 2, 0}, {UNIT_FIRST, 0, 64, 64, 3, 1, 2},
    {UNIT_SECOND, 0, 64, 64, 3, 1, 2},           {UNIT_FIRST, 1, 64, 64, 3, 1, 2},
    {UNIT_SECOND, 1, 64, 64, 3, 1, 2},           {UNIT_FIRST, 2, 64, 128, 3, 2, 2},
    {UNIT_SECOND, 2, 128, 128, 3, 1, 3},         {UNIT_SHORTCUT, 2, 64, 128, 1, 2, 2},
    {UNIT_FIRST, 3, 128, 128, 3, 1, 3},          {UNIT_SECOND, 3, 128, 128, 3, 1, 3},
    {UNIT_FIRST, 4, 128, 256, 3, 2, 3},          {UNIT_SECOND, 4, 256, 256, 3, 1, 4},
    {UNIT_SHORTCUT, 4, 128, 256, 1, 2, 3},       {UNIT_FIRST, 5, 256, 256, 3, 1, 4},
    {UNIT_SECOND, 5, 256, 256, 3, 1, 4},         {UNIT_FIRST, 6, 256, 512, 3, 2, 4},
    {UNIT_SECOND, 6, 512, 512, 3, 1, 5},         {UNIT_SHORTCUT, 6, 256, 512, 1, 2, 4},
    {UNIT_FIRST, 7, 512, 512, 3, 1, 5},          {UNIT_SECOND, 7, 512, 512, 3, 1, 5},
};

ResnetUnit resnet_unit(int index) {
    ResnetUnit unit = {.shift_at = RESNET_STATISTICS};
    for (int i = 0; i <= index; i++) {
        unit.weight_at = unit.shift_at + unit.outputs;
        unit.mean_at = unit.variance_at + unit.outputs;
        unit.inputs = convolutions[i].inputs;
        unit.outputs = convolutions[i].outputs;
        unit.kernel = convolutions[i].kernel;
        unit.scale_at = unit.weight_at + (size_t)unit.outputs * unit.inputs * unit.kernel * unit.kernel;
        unit.shift_at = unit.scale_at + unit.outputs;
        unit.variance_at = unit.mean_at + unit.outputs;
    }
    unit.role = convolutions[index].role;
    unit.block = convolutions[index].block;
    unit.stride = convolutions[index].stride;
    unit.halvings = convolutions[index].halvings;
    return unit;
}

Layer resnet_head(int outputs) {
    size_t at = resnet_unit(RESNET_UNITS - 1).shift_at + RESNET_FEATURES;
    return (Layer){RESNET_FEATURES, outputs, at, at + (size_t)outputs * RESNET_FEATURES};
}

static ResnetTensor vector_at(size_t at, int length, TensorRole role) {
    return (ResnetTensor){.role = role, .rank = 1, .dimensions = {length}, .at = at, .count = length};
}

static ResnetTensor head_tensor(int outputs, int part) {
    Layer head = resnet_head(outputs);
    if (part == 0)
        return (ResnetTensor){"fc.weight",
                              TENSOR_PARAMETER,
                              2,
                              {outputs, RESNET_FEATURES},
                              head.weight_at,
                              head.bias_at - head.weight_at};
    return (ResnetTensor){"fc.bias", TENSOR_PARAMETER, 1, {outputs}, head.bias_at, outputs};
}

static ResnetTensor unit_tensor(const ResnetUnit *unit, int part) {
    switch (part) {
    case 0:
        return (ResnetTensor){.rank = 4,
                              .dimensions = {unit->outputs, unit->inputs, unit->kernel, unit->kernel},
                              .at = unit->weight_at,
                              .count = unit->scale_at - unit->weight_at};
    case 1:
        return vector_at(unit->scale_at, unit->outputs, TENSOR_PARAMETER);
    case 2:
        return vector_at(unit->shift_at, unit->outputs, TENSOR_PARAMETER);
    case 3:
        return vector_at(unit->mean_at, unit->outputs, TENSOR_RUNNING_MEAN);
    default:
        return vector_at(unit->variance_at, unit->outputs, TENSOR_RUNNING_VARIANCE);
    }
}

static void name_tensor(const ResnetUnit *unit, int part, ResnetTensor *tensor) {
    static const char *const modules[][2] = {[UNIT_STEM] = {"conv1", "bn1"},
                                             [UNIT_FIRST] = {"conv1", "bn1"},
                                             [UNIT_SECOND] = {"conv2", "bn2"},
                                             [UNIT_SHORTCUT] = {"downsample.0", "downsample.1"}};
    static const char *const fields[] = {"weight", "weight", "bias", "running_mean", "running_var"};
    const char *module = modules[unit->role][part > 0];
    if (unit->role == UNIT_STEM)
        (void)snprintf(tensor->name, sizeof tensor->name, "%s.%s", module, fields[part]);
    else
        (void)snprintf(tensor->name, sizeof tensor->name, "layer%d.%d.%s.%s", unit->block / 2 + 1,
                       unit->block % 2, module, fields[part]);
}

ResnetTensor resnet_tensor(int outputs, int index) {
    int part = index % TENSORS_OF_UNIT;
    if (index / TENSORS_OF_UNIT == RESNET_UNITS)
        return head_tensor(outputs, part);
    ResnetUnit unit = resnet_unit(index / TENSORS_OF_UNIT);
    ResnetTensor tensor = unit_tensor(&unit, part);
    name_tensor(&unit, part, &tensor);
    return tensor;
}

ImageSize image_halved(ImageSize size, int times) {
    return (ImageSize){((size.height - 1) >> times) + 1, ((size.width - 1) >> times) + 1};
}

static size_t pixels_after(ImageSize size, int halvings) {
    size = image_halved(size, halvings);
    return (size_t)size.height * size.width;
}

ResnetPass resnet_pass(ImageSize size, int outputs) {
    size_t image = IMAGE_CHANNELS * pixels_after(size, 0);
    size_t pooled = resnet_unit(0).outputs * pixels_after(size, 2);
    ResnetPass pass = {(double)RESNET_FEATURES * outputs, image + pooled + RESNET_FEATURES + outputs};
    for (int i = 0; i < RESNET_UNITS; i++) {
        ResnetUnit unit = resnet_unit(i);
        size_t pixels = pixels_after(size, unit.halvings + unit.stride - 1);
        pass.multiply_adds += (double)pixels * (double)(unit.scale_at - unit.weight_at);
        pass.activations += 2 * pixels * unit.outputs; // before and after batch norm
    }
    return pass;
}

int resnet_smallest_batch(ImageSize size) {
    return pixels_after(size, ALL_HALVINGS) > 1 ? 1 : 2;
}
