// Metadata values are text, so each array in them is JSON.
#include "common/model/file.h"

#include "common/base/files.h"
#include "common/base/macros.h"
#include "common/job/architecture.h"
#include "common/job/settings.h"
#include "common/model/resnet_tensors.h"

#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

// A ReLU network is still written as version 1, whose readers would take any other for one too.
enum { MODEL_VERSION = 2 };

static ShortText tensor_name(int layer, const char *part) {
    ShortText name;
    snprintf(name.text, sizeof name.text, "%d.%s", 2 * layer, part); // the activations have the odd numbers
    return name;
}

static json_t *pack_vector(const double *values, int count) {
    json_t *array = json_array();
    for (int i = 0; i < count; i++)
        json_array_append_new(array, json_real(values[i]));
    return array;
}

static json_t *pack_matrix(const double *values, int n) {
    json_t *array = json_array();
    for (int i = 0; i < n; i++)
        json_array_append_new(array, pack_vector(values + i * n, n));
    return array;
}

static json_t *pack_names(TextList names) {
    json_t *array = json_array();
    for (int i = 0; i < names.count; i++)
        json_array_append_new(array, json_string(names.items[i]));
    return array;
}

// Takes the value over.
static const char *print_json(Arena *arena, json_t *value) {
    char *text = json_dumps(value, 0), *copy = text ? arena_format(arena, "%s", text) : NULL;
    free(text);
    json_decref(value);
    return copy;
}

static Status list_mlp_tensors(const Model *model, Arena *arena, TensorFile *file, Error *error) {
    const Shape *shape = &model->shape;
    int count = 2 * (shape->architecture.depth + 1);
    StoredTensor *tensors = ARENA_NEW(arena, StoredTensor, count);
    ShortText *names = ARENA_NEW(arena, ShortText, count);
    if (!tensors || !names)
        return NO_MEMORY(error);
    *file = (TensorFile){.tensors = tensors, .tensor_count = count};
    for (int i = 0; i <= shape->architecture.depth; i++) {
        Layer layer = shape_layer(shape, i);
        size_t inputs = (size_t)layer.inputs, outputs = (size_t)layer.outputs;
        names[2 * i] = tensor_name(i, "weight");
        names[2 * i + 1] = tensor_name(i, "bias");
        tensors[2 * i] = (StoredTensor){
            names[2 * i].text, TENSOR_F32, 2, {outputs, inputs}, model->weights + layer.weight_at};
        tensors[2 * i + 1] =
            (StoredTensor){names[2 * i + 1].text, TENSOR_F32, 1, {outputs}, model->weights + layer.bias_at};
    }
    return STATUS_OK;
}

static bool is_resnet(const Model *model) {
    return model->shape.architecture.kind == ARCHITECTURE_RESNET18;
}

// A ResNet's are those of ImageNet's channels, for pixels scaled to [0, 1].
static void describe_inputs(const Model *model, Arena *arena, MetadataEntry entries[3]) {
    static const double means[IMAGE_CHANNELS] = {0.485, 0.456, 0.406},
                        scales[IMAGE_CHANNELS] = {0.229, 0.224, 0.225};
    bool resnet = is_resnet(model);
    int count = resnet ? IMAGE_CHANNELS : model->shape.inputs;
    entries[0] = resnet
                     ? (MetadataEntry){"image_size", arena_format(arena, "[%d, %d]", model->image_size.height,
                                                                  model->image_size.width)}
                     : (MetadataEntry){"input_names", print_json(arena, pack_names(model->input_names))};
    entries[1] = (MetadataEntry){"input_mean",
                                 print_json(arena, pack_vector(resnet ? means : model->input.mean, count))};
    entries[2] = (MetadataEntry){"input_scale",
                                 print_json(arena, pack_vector(resnet ? scales : model->input.scale, count))};
}

static Status write_model(const char *path, const Model *model, Arena *arena, Error *error) {
    const Shape *shape = &model->shape;
    TensorFile file;
    TRY((is_resnet(model) ? resnet_list_tensors : list_mlp_tensors)(model, arena, &file, error));
    if (!model->job)
        return safetensors_write(path, &file, error);
    MetadataEntry inputs[3];
    describe_inputs(model, arena, inputs);
    MetadataEntry metadata[] = {
        {"format", "pt"},
        {"format_version",
         arena_format(arena, "%d", model->activation == ACTIVATION_RELU ? 1 : MODEL_VERSION)},
        {"job", model->job},
        {"architecture", arena_format(arena, "%s", architecture_name(&shape->architecture).text)},
        {"activation", key_info(KEY_ACTIVATION)->choices.items[model->activation]},
        inputs[0],
        {"target_names", print_json(arena, pack_names(model->target_names))},
        inputs[1],
        inputs[2],
        {"target_mean", print_json(arena, pack_vector(model->target_mean, shape->outputs))},
        {"target_inverse", print_json(arena, pack_matrix(model->target_inverse, shape->outputs))},
    };
    file.metadata = metadata;
    file.metadata_count = COUNT_OF(metadata);
    return safetensors_write(path, &file, error);
}

Status model_save(const char *path, const Model *model, Error *error) {
    TRY(folder_make(path_parent(path).text, error));
    Arena arena = {0};
    Status status = write_model(path, model, &arena, error);
    arena_free(&arena);
    return status;
}

static Status read_shape(const TensorFile *file, Shape *shape, Error *error) {
    *shape = (Shape){0};
    for (int i = 0; i < 2 || 2 * i < file->tensor_count; i++) {
        const StoredTensor *weight = tensor_find(file, tensor_name(i, "weight").text);
        const StoredTensor *bias = tensor_find(file, tensor_name(i, "bias").text);
        if (!weight || !bias)
            return BAD_INPUT(error,
                             "it has no tensor '%s'; the tensors must be just those of PyTorch's "
                             "Sequential(Linear, ReLU, ..., Linear), or of torchvision's resnet18",
                             tensor_name(i, weight ? "bias" : "weight").text);
        if (weight->rank != 2 || bias->rank != 1 || weight->shape[0] != bias->shape[0] ||
            MAX(weight->shape[0], weight->shape[1]) > MAX_WIDTH ||
            (i > 0 && weight->shape[1] != (size_t)shape->outputs))
            return BAD_INPUT(error, "the shape of '%s' does not fit its bias or the layer before it",
                             weight->name);
        if (i == 0)
            shape->inputs = (int)weight->shape[1];
        else
            TRY(architecture_add_layer(&shape->architecture, shape->outputs, error));
        shape->outputs = (int)weight->shape[0];
    }
    return shape->outputs <= MAX_TARGETS ? STATUS_OK
                                         : BAD_INPUT(error, "it has over %d outputs", MAX_TARGETS);
}

static Status read_mlp(const TensorFile *file, Arena *arena, Model *model, Error *error) {
    TRY(read_shape(file, &model->shape, error));
    float *weights = ARENA_NEW(arena, float, shape_parameter_count(&model->shape));
    if (!weights)
        return NO_MEMORY(error);
    for (int i = 0; i <= model->shape.architecture.depth; i++) {
        Layer layer = shape_layer(&model->shape, i);
        tensor_to_floats(tensor_find(file, tensor_name(i, "weight").text), weights + layer.weight_at);
        tensor_to_floats(tensor_find(file, tensor_name(i, "bias").text), weights + layer.bias_at);
    }
    model->weights = weights;
    return STATUS_OK;
}

static Status check_finite(const Model *model, Error *error) {
    size_t count = shape_parameter_count(&model->shape);
    for (size_t i = 0; i < count; i++)
        if (!isfinite(model->weights[i]))
            return BAD_INPUT(error, "it has a weight that is not finite in float32");
    return STATUS_OK;
}

static json_t *load_entry(const TensorFile *file, const char *key) {
    const char *text = metadata_find(file, key);
    return text ? json_loads(text, 0, NULL) : NULL;
}

static bool unpack_vector(const json_t *array, int count, double *values) {
    bool sound = json_array_size(array) == (size_t)count;
    for (int i = 0; sound && i < count; i++) {
        sound = json_is_number(json_array_get(array, (size_t)i));
        values[i] = json_number_value(json_array_get(array, (size_t)i));
    }
    return sound;
}

// A vector [count], or with `square` a matrix [count][count]. NULL if the entry is neither.
static double *read_numbers(const TensorFile *file, const char *key, int count, bool square, Arena *arena) {
    json_t *array = load_entry(file, key);
    double *values = ARENA_NEW(arena, double, square ? count *count : count);
    bool sound = values && (square || unpack_vector(array, count, values));
    for (int i = 0; sound && square && i < count; i++)
        sound = unpack_vector(json_array_get(array, (size_t)i), count, values + i * count);
    json_decref(array);
    return sound ? values : NULL;
}

static TextList read_names(const TensorFile *file, const char *key, int count, Arena *arena) {
    json_t *array = load_entry(file, key);
    const char **names = ARENA_NEW(arena, const char *, count);
    bool sound = names;
    for (int i = 0; sound && i < count; i++) {
        const char *name = json_string_value(json_array_get(array, (size_t)i));
        names[i] = name ? arena_format(arena, "%s", name) : NULL;
        sound = names[i];
    }
    json_decref(array);
    return (TextList){names, sound ? count : 0};
}

static bool read_image_size(const TensorFile *file, Arena *arena, Model *model) {
    const double *sides = read_numbers(file, "image_size", 2, false, arena);
    if (!sides || fmin(sides[0], sides[1]) < 1 || fmax(sides[0], sides[1]) > MAX_IMAGE_SIDE)
        return false;
    model->image_size = (ImageSize){(int)sides[0], (int)sides[1]};
    return true;
}

static bool read_input_transform(const TensorFile *file, Arena *arena, Model *model) {
    int inputs = model->shape.inputs;
    model->input_names = read_names(file, "input_names", inputs, arena);
    model->input.mean = read_numbers(file, "input_mean", inputs, false, arena);
    model->input.scale = read_numbers(file, "input_scale", inputs, false, arena);
    return model->input.mean && model->input.scale;
}

static Status read_metadata(const TensorFile *file, Arena *arena, Model *model, Error *error) {
    if (!metadata_find(file, "target_inverse"))
        return STATUS_OK;
    int outputs = model->shape.outputs;
    model->job = metadata_find(file, "job");
    model->target_names = read_names(file, "target_names", outputs, arena);
    model->target_mean = read_numbers(file, "target_mean", outputs, false, arena);
    model->target_inverse = read_numbers(file, "target_inverse", outputs, true, arena);
    bool inputs_fit = (is_resnet(model) ? read_image_size : read_input_transform)(file, arena, model);
    if (!inputs_fit || !model->target_mean || !model->target_inverse)
        return BAD_INPUT(error, "the transforms in its metadata do not fit its layers");
    return STATUS_OK;
}

static Status read_activation(const TensorFile *file, Model *model, Error *error) {
    const char *name = metadata_find(file, "activation");
    double value = ACTIVATION_RELU;
    if (name)
        TRY_IN(key_parse(KEY_ACTIVATION, name, &value, error), error, "its activation");
    model->activation = (Activation)value;
    model->names_activation = name || metadata_find(file, "target_inverse");
    return STATUS_OK;
}

// Other programs' files may have a format_version of their own, but name no job.
static Status check_version(const TensorFile *file, Error *error) {
    const char *version = metadata_find(file, "job") ? metadata_find(file, "format_version") : NULL;
    if (version && strtol(version, NULL, 10) > MODEL_VERSION)
        return BAD_INPUT(error, "it has format version %s, and this ufmsweep reads up to %d; use a newer one",
                         version, MODEL_VERSION);
    return STATUS_OK;
}

static Status read_model(Reader bytes, Arena *arena, Model *model, Error *error) {
    if (bytes.size == 0 || safetensors_check_seal(bytes) == SEAL_BROKEN)
        return BAD_INPUT(error, "it is damaged or cut short; if ufmsweep saved it, `ufmsweep run DIR "
                                "--save-models` on its output folder writes it again");
    TensorFile file;
    TRY(safetensors_parse(bytes, arena, &file, error));
    TRY(check_version(&file, error));
    TRY((looks_like_resnet(&file) ? resnet_read_tensors : read_mlp)(&file, arena, model, error));
    TRY(check_finite(model, error));
    TRY(read_activation(&file, model, error));
    return read_metadata(&file, arena, model, error);
}

Status model_load(const char *path, Arena *arena, Model *model, Error *error) {
    *model = (Model){0};
    Mapping mapping;
    if (file_map(path, &mapping, error) != STATUS_OK)
        return STATUS_BAD_INPUT;
    Status status = read_model(mapping_reader(&mapping), arena, model, error);
    file_unmap(&mapping);
    TRY_IN(status, error, "%s", path);
    return STATUS_OK;
}

// Without a seal, as an earlier version wrote them, only damage that spoils the structure shows.
static bool is_damaged(Reader bytes, Arena *arena) {
    Seal seal = safetensors_check_seal(bytes);
    if (seal != SEAL_ABSENT)
        return seal == SEAL_BROKEN;
    Error ignored;
    TensorFile file;
    Status status = safetensors_parse(bytes, arena, &file, &ignored);
    if (status != STATUS_OK || check_version(&file, &ignored) != STATUS_OK)
        return status == STATUS_BAD_INPUT;
    return read_model(bytes, arena, &(Model){0}, &ignored) == STATUS_BAD_INPUT;
}

bool model_is_damaged(const char *path) {
    Mapping mapping;
    Error ignored;
    Arena arena = {0};
    bool damaged =
        file_map(path, &mapping, &ignored) == STATUS_OK && is_damaged(mapping_reader(&mapping), &arena);
    arena_free(&arena);
    file_unmap(&mapping);
    return damaged;
}
