// Each member's tensors and metadata are those of a model's own file, under the prefix "members.N." or,
// if it predicts the noise, "noise.N.".
#include "common/model/predictor.h"

#include "common/data/schema_json.h"
#include "common/model/file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DIGEST_KEY "results_digest"
#define VALIDATION_KEY "validation_mse"
#define NOISE_KEY "noise"

Status predictor_add(Predictor *predictor, const Model *model, int first_target, double weight, Arena *arena,
                     Error *error) {
    double *weights = ARENA_NEW(arena, double, model->shape.outputs);
    predictor->members =
        arena_grow(arena, predictor->members, (size_t)predictor->member_count, sizeof(PredictorMember));
    if (!weights || !predictor->members)
        return NO_MEMORY(error);
    for (int i = 0; i < model->shape.outputs; i++)
        weights[i] = weight;
    predictor->members[predictor->member_count++] = (PredictorMember){*model, first_target, weights};
    return STATUS_OK;
}

bool predictor_has_job(const Predictor *predictor, const char *id) {
    for (int i = 0; i < predictor->member_count; i++)
        if (predictor->members[i].model.job && strcmp(predictor->members[i].model.job, id) == 0)
            return true;
    return false;
}

static void add_members(const Predictor *predictor, const char *key, FileBuilder *builder) {
    builder_add_json(builder, key, json_integer(predictor->member_count));
    ShortText prefix;
    builder->prefix = prefix.text;
    for (int i = 0; i < predictor->member_count; i++) {
        const PredictorMember *member = &predictor->members[i];
        snprintf(prefix.text, sizeof prefix.text, "%s.%d.", key, i);
        model_file_add(&member->model, builder);
        builder_add_json(builder, "first_target", json_integer(member->first_target));
        builder_add_json(builder, "weights",
                         json_of_numbers(member->weights, member->model.shape.outputs, sizeof(double)));
    }
    builder->prefix = "";
}

Status predictor_save(const char *path, const Predictor *predictor, Error *error) {
    Arena arena = {0};
    FileBuilder builder = {.arena = &arena, .prefix = ""};
    model_file_begin(&predictor->schema, &builder);
    if (predictor->results_digest)
        builder_add_text(&builder, DIGEST_KEY, predictor->results_digest);
    if (predictor->validation_mse)
        builder_add_json(
            &builder, VALIDATION_KEY,
            json_of_numbers(predictor->validation_mse, predictor->schema.target_names.count, sizeof(double)));
    add_members(predictor, MEMBERS_KEY, &builder);
    if (predictor->noise)
        add_members(predictor->noise, NOISE_KEY, &builder);
    extras_write(&predictor->extras, &predictor->schema, &builder);
    Status status = builder_write(&builder, path, error);
    arena_free(&arena);
    return status;
}

// -1 unless the entry is a whole number from 0 to `most`.
static int read_whole(const TensorFile *file, const char *key, int most) {
    json_t *value = metadata_json(file, key);
    json_int_t number = json_is_integer(value) ? json_integer_value(value) : -1;
    json_decref(value);
    return number >= 0 && number <= most ? (int)number : -1;
}

// The part that a name belongs to, and the rest of the name; or NULL.
static TensorFile *find_part(TensorFile *parts, int count, const char *key, const char **name) {
    char *end;
    if (strncmp(*name, key, strlen(key)) != 0 || (*name)[strlen(key)] != '.')
        return NULL;
    long number = strtol(*name + strlen(key) + 1, &end, 10);
    if (*end != '.' || number < 0 || number >= count)
        return NULL;
    *name = end + 1;
    return &parts[number];
}

static Status split_into_parts(const TensorFile *file, const char *key, Arena *arena, TensorFile *parts,
                               int count, Error *error) {
    for (int i = 0; i < file->tensor_count; i++) {
        StoredTensor tensor = file->tensors[i];
        TensorFile *part = find_part(parts, count, key, &tensor.name);
        if (!part)
            continue;
        if (!(part->tensors = arena_grow(arena, part->tensors, (size_t)part->tensor_count, sizeof tensor)))
            return NO_MEMORY(error);
        part->tensors[part->tensor_count++] = tensor;
    }
    for (int i = 0; i < file->metadata_count; i++) {
        MetadataEntry entry = file->metadata[i];
        TensorFile *part = find_part(parts, count, key, &entry.key);
        if (!part)
            continue;
        if (!(part->metadata = arena_grow(arena, part->metadata, (size_t)part->metadata_count, sizeof entry)))
            return NO_MEMORY(error);
        part->metadata[part->metadata_count++] = entry;
    }
    return STATUS_OK;
}

static Status read_member(const TensorFile *part, Arena *arena, Predictor *predictor, Error *error) {
    Model model;
    TRY(model_file_read(part, arena, &model, error));
    int outputs = model.shape.outputs;
    int first = read_whole(part, "first_target", predictor->schema.target_names.count - outputs);
    TRY(predictor_add(predictor, &model, first, 0, arena, error));
    double *weights = predictor->members[predictor->member_count - 1].weights;
    if (first < 0 || !metadata_numbers(part, "weights", weights, outputs, sizeof(double)))
        return BAD_INPUT(error, "it does not say which targets it has, and with what weights");
    return STATUS_OK;
}

static Status read_figures(const TensorFile *file, Arena *arena, Predictor *predictor, Error *error) {
    int targets = predictor->schema.target_names.count;
    double *errors = ARENA_NEW(arena, double, targets);
    if (!errors)
        return NO_MEMORY(error);
    for (int i = 0; i < targets; i++)
        errors[i] = NAN;
    if (metadata_numbers(file, VALIDATION_KEY, errors, targets, sizeof(double)))
        predictor->validation_mse = errors;
    predictor->results_digest = metadata_find(file, DIGEST_KEY);
    return extras_read(file, &predictor->schema, arena, &predictor->extras, error);
}

static Status read_schema(const TensorFile *file, Arena *arena, Predictor *predictor, Error *error) {
    json_t *json = metadata_json(file, SCHEMA_KEY);
    Status status = schema_from_json(json, arena, &predictor->schema, error);
    json_decref(json);
    predictor->has_names = true;
    return status;
}

static Status read_members(const TensorFile *file, const char *key, Arena *arena, Predictor *predictor,
                           Error *error) {
    int count = read_whole(file, key, file->tensor_count);
    if (count < 1)
        return BAD_INPUT(error, "its count of members does not fit its tensors");
    TensorFile *parts = ARENA_NEW(arena, TensorFile, count);
    if (!parts)
        return NO_MEMORY(error);
    TRY(split_into_parts(file, key, arena, parts, count, error));
    for (int i = 0; i < count; i++)
        TRY_IN(read_member(&parts[i], arena, predictor, error), error, "member %d", i);
    return STATUS_OK;
}

static Status read_answer(const TensorFile *file, Arena *arena, Predictor *predictor, Error *error) {
    TRY(read_schema(file, arena, predictor, error));
    TRY(read_members(file, MEMBERS_KEY, arena, predictor, error));
    TRY(read_figures(file, arena, predictor, error));
    if (!metadata_find(file, NOISE_KEY))
        return STATUS_OK;
    if (!(predictor->noise = ARENA_NEW(arena, Predictor, 1)))
        return NO_MEMORY(error);
    predictor->noise->schema = predictor->schema;
    return read_members(file, NOISE_KEY, arena, predictor->noise, error);
}

static TextList number_names(const char *stem, int count, Arena *arena) {
    const char **names = ARENA_NEW(arena, const char *, count);
    for (int i = 0; names && i < count; i++)
        if (!(names[i] = arena_format(arena, "%s_%d", stem, i)))
            names = NULL;
    return (TextList){names, count};
}

// Up to format version 2 a model had names, but no schema.
static Status read_single_model(const TensorFile *file, Arena *arena, Predictor *predictor, Error *error) {
    Model model;
    TRY(model_file_read(file, arena, &model, error));
    if (model.shape.outputs == 0)
        return BAD_INPUT(error, "it has no last layer of 1 to %d outputs", MAX_TARGETS);
    TRY(predictor_add(predictor, &model, 0, 1, arena, error));
    if (model.job && metadata_find(file, SCHEMA_KEY))
        return read_schema(file, arena, predictor, error);
    TextList inputs = metadata_names(file, "input_names", model.shape.inputs, arena);
    TextList targets = metadata_names(file, "target_names", model.shape.outputs, arena);
    predictor->has_names = inputs.count > 0;
    inputs = inputs.count ? inputs : number_names("input", model.shape.inputs, arena);
    targets = targets.count ? targets : number_names("output", model.shape.outputs, arena);
    return inputs.items && targets.items
               ? schema_of_numbers(inputs, targets, arena, &predictor->schema, error)
               : NO_MEMORY(error);
}

static Status check_columns(const Predictor *predictor, Error *error) {
    const Schema *schema = &predictor->schema;
    for (int i = 0; i < predictor->member_count; i++) {
        const PredictorMember *member = &predictor->members[i];
        if (member->model.shape.inputs != schema->feature_count ||
            member->first_target + member->model.shape.outputs > schema->target_names.count)
            return BAD_INPUT(error, "the columns in its metadata do not fit its layers");
    }
    return STATUS_OK;
}

static Status read_predictor(Reader bytes, Arena *arena, Predictor *predictor, Error *error) {
    TensorFile file;
    TRY(model_file_parse(bytes, arena, &file, error));
    TRY((metadata_find(&file, MEMBERS_KEY) ? read_answer : read_single_model)(&file, arena, predictor,
                                                                              error));
    TRY(check_columns(predictor, error));
    return predictor->noise ? check_columns(predictor->noise, error) : STATUS_OK;
}

Status predictor_load(const char *path, Arena *arena, Predictor *predictor, Error *error) {
    *predictor = (Predictor){0};
    Mapping mapping;
    if (file_map(path, &mapping, error) != STATUS_OK)
        return STATUS_BAD_INPUT;
    Status status = read_predictor(mapping_reader(&mapping), arena, predictor, error);
    file_unmap(&mapping);
    TRY_IN(status, error, "%s", path);
    return STATUS_OK;
}
