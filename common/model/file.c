#include "common/model/file.h"

#include "common/base/macros.h"
#include "common/data/schema_json.h"
#include "common/job/architecture.h"
#include "common/job/settings.h"
#include "common/model/encoder_metadata.h"
#include "common/model/mlp_tensors.h"
#include "common/model/resnet_tensors.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MODEL_VERSION = 3 };

static void add_tensors(const Model *model, FileBuilder *builder) {
    if (!model_takes_images(model)) {
        mlp_add_tensors(model, builder);
        return;
    }
    TensorFile resnet = {0};
    builder->failed |= resnet_list_tensors(model, builder->arena, &resnet, &(Error){""}) != STATUS_OK;
    for (int i = 0; i < resnet.tensor_count && !builder->failed; i++)
        builder_add_tensor(builder, resnet.tensors[i]);
}

// The means and scales are those of ImageNet's channels, for pixels scaled to [0, 1].
static void describe_images(ImageSize size, FileBuilder *builder) {
    builder_add_json(builder, "image_size", json_pack("[ii]", size.height, size.width));
    builder_add_text(builder, "input_mean", "[0.485, 0.456, 0.406]");
    builder_add_text(builder, "input_scale", "[0.229, 0.224, 0.225]");
}

void model_file_begin(const Schema *schema, FileBuilder *builder) {
    builder_add_text(builder, "format", "pt");
    builder_add_json(builder, "format_version", json_integer(MODEL_VERSION));
    if (schema->input_names.count > 0)
        builder_add_json(builder, "input_names", json_of_names(schema->input_names));
    builder_add_json(builder, "target_names", json_of_names(schema->target_names));
    builder_add_json(builder, SCHEMA_KEY, schema_to_json(schema));
}

void model_file_add(const Model *model, FileBuilder *builder) {
    const Architecture *architecture = &model->shape.architecture;
    add_tensors(model, builder);
    if (model->job)
        builder_add_text(builder, "job", model->job);
    builder_add_text(builder, "architecture",
                     architecture->depth ? architecture_name(architecture).text : "linear");
    builder_add_text(builder, "activation", key_format(KEY_ACTIVATION, model->activation).text);
    if (model_takes_images(model))
        describe_images(model->image_size, builder);
    bool stands_alone = !*builder->prefix;
    encoder_write(&model->encoder, stands_alone, builder);
}

Status model_save(const char *path, const Schema *schema, const Model *model, Error *error) {
    Arena arena = {0};
    FileBuilder builder = {.arena = &arena, .prefix = ""};
    if (schema) {
        model_file_begin(schema, &builder);
        model_file_add(model, &builder);
    } else {
        add_tensors(model, &builder);
    }
    Status status = builder_write(&builder, path, error);
    arena_free(&arena);
    return status;
}

Status model_save_job(const char *path, const Job *job, const DatasetInfo *dataset, const Model *model,
                      Error *error) {
    Schema schema = dataset->schema;
    schema.targets += job_first_target(job);
    schema.target_names = (TextList){schema.target_names.items + job_first_target(job), model->shape.outputs};
    return model_save(path, &schema, model, error);
}

static Status check_finite(const Model *model, Error *error) {
    size_t count = shape_parameter_count(&model->shape);
    for (size_t i = 0; i < count; i++)
        if (!isfinite(model->weights[i]))
            return BAD_INPUT(error, "it has a weight that is not finite in float32");
    return STATUS_OK;
}

static Status read_image_size(const TensorFile *file, Model *model, Error *error) {
    double sides[2] = {0};
    if (!metadata_numbers(file, "image_size", sides, 2, sizeof *sides) || fmin(sides[0], sides[1]) < 1 ||
        fmax(sides[0], sides[1]) > MAX_IMAGE_SIDE)
        return BAD_INPUT(error, "the transforms in its metadata do not fit its layers");
    model->image_size = (ImageSize){(int)sides[0], (int)sides[1]};
    return STATUS_OK;
}

static Status read_activation(const TensorFile *file, Model *model, Error *error) {
    const char *name = metadata_find(file, "activation");
    double value = ACTIVATION_RELU;
    if (name)
        TRY_IN(key_parse(KEY_ACTIVATION, name, &value, error), error, "its activation");
    model->activation = (Activation)value;
    model->names_activation = name || metadata_find(file, "target_mean");
    return STATUS_OK;
}

Status model_file_read(const TensorFile *file, Arena *arena, Model *model, Error *error) {
    *model = (Model){0};
    TRY((looks_like_resnet(file) ? resnet_read_tensors : mlp_read_tensors)(file, arena, model, error));
    TRY(check_finite(model, error));
    TRY(read_activation(file, model, error));
    TRY(encoder_start(model->shape.inputs, model->shape.outputs, arena, &model->encoder, error));
    if (!metadata_find(file, "target_mean"))
        return STATUS_OK;
    model->job = metadata_find(file, "job");
    if (model_takes_images(model))
        TRY(read_image_size(file, model, error));
    return encoder_read(file, arena, &model->encoder, error);
}

// Other programs' files may have a format_version of their own, but name neither a job nor members.
static Status check_version(const TensorFile *file, Error *error) {
    bool is_ours = metadata_find(file, "job") || metadata_find(file, MEMBERS_KEY);
    const char *version = is_ours ? metadata_find(file, "format_version") : NULL;
    if (version && strtol(version, NULL, 10) > MODEL_VERSION)
        return BAD_INPUT(error, "it has format version %s, and this ufmsweep reads up to %d; use a newer one",
                         version, MODEL_VERSION);
    return STATUS_OK;
}

Status model_file_parse(Reader bytes, Arena *arena, TensorFile *file, Error *error) {
    if (bytes.size == 0 || safetensors_check_seal(bytes) == SEAL_BROKEN)
        return BAD_INPUT(error,
                         "it is damaged or cut short; if ufmsweep saved it, its output folder gives it "
                         "again, with `export --model` or `run --save-models`");
    TRY(safetensors_parse(bytes, arena, file, error));
    return check_version(file, error);
}

static Status read_model(Reader bytes, Arena *arena, Model *model, Error *error) {
    TensorFile file;
    TRY(model_file_parse(bytes, arena, &file, error));
    if (metadata_find(&file, MEMBERS_KEY))
        return BAD_INPUT(error, "it holds a whole answer, not one network; `ufmsweep export DIR --model ID` "
                                "writes one");
    return model_file_read(&file, arena, model, error);
}

Status model_load(const char *path, Arena *arena, Model *model, Error *error) {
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

static bool has_names(const TensorFile *file, const char *key, TextList names, Arena *arena) {
    TextList stored = metadata_names(file, key, names.count, arena);
    for (int i = 0; i < stored.count; i++)
        if (strcmp(stored.items[i], names.items[i]) != 0)
            return false;
    return true;
}

// A file that cannot be read, such as a newer one, is left as it is.
static Status follow_names(const char *path, Reader bytes, const Job *job, const DatasetInfo *dataset,
                           Arena *arena, Error *error) {
    const Schema *schema = &dataset->schema;
    TextList targets = {schema->target_names.items + job_first_target(job), job_outputs(job, dataset)};
    TensorFile file;
    Model model;
    if (safetensors_parse(bytes, arena, &file, error) != STATUS_OK ||
        (has_names(&file, "input_names", schema->input_names, arena) &&
         has_names(&file, "target_names", targets, arena)) ||
        read_model(bytes, arena, &model, error) != STATUS_OK || model.shape.outputs != targets.count)
        return STATUS_OK;
    return model_save_job(path, job, dataset, &model, error);
}

Status model_follow_names(const char *path, const Job *job, const DatasetInfo *dataset, Error *error) {
    Mapping mapping;
    Arena arena = {0};
    Status status = file_map(path, &mapping, error) == STATUS_OK
                        ? follow_names(path, mapping_reader(&mapping), job, dataset, &arena, error)
                        : STATUS_OK;
    arena_free(&arena);
    file_unmap(&mapping);
    return status;
}
