#include "common/job/inputs.h"

#include "common/base/macros.h"
#include "common/data/schema_json.h"
#include "common/job/architecture.h"
#include "common/job/hash.h"

// Ids depend on this block size.
enum { COLUMN_BLOCK = 4096 };

static uint64_t digest_column(const Samples *samples, int target) {
    uint64_t digest = 0;
    float block[COLUMN_BLOCK];
    for (int split = 0; split < DATA_SPLITS; split++) {
        for (int first = 0; first < samples->rows[split]; first += COLUMN_BLOCK) {
            int count = MIN(COLUMN_BLOCK, samples->rows[split] - first);
            for (int i = 0; i < count; i++)
                block[i] = samples->targets[split][(size_t)(first + i) * samples->target_count + target];
            digest = hash_bytes(digest, block, sizeof(float) * count);
        }
    }
    return digest;
}

uint64_t image_digest(const uint8_t *pixels, size_t size) {
    return hash_bytes(0, pixels, size);
}

uint64_t image_chain_start(ImageSize size) {
    return hash_bytes(0, &size, sizeof size);
}

uint64_t image_chain_add(uint64_t chain, uint64_t digest) {
    return hash_bytes(chain, &digest, sizeof digest);
}

ImageInfo image_info(const Dataset *dataset, ImageSize resized) {
    ImageSize stored = dataset->images.size;
    if (!stored.height)
        return (ImageInfo){0};
    ImageInfo info = {stored, resized.height ? resized : stored, image_chain_start(stored)};
    for (Split split = 0; split < DATA_SPLITS; split++)
        for (int row = 0; row < dataset->samples.rows[split]; row++)
            info.digest = image_chain_add(info.digest, dataset->images.refs[split][row].digest);
    return info;
}

// Each of these leaves the digest of plain numbers as it is.
static uint64_t digest_column_kind(uint64_t digest, const SchemaColumn *column) {
    double facts[] = {column->offset, column->is_logarithmic};
    return column->offset != 0 || column->is_logarithmic ? hash_bytes(digest, facts, sizeof facts) : digest;
}

static uint64_t digest_features(uint64_t digest, const Schema *schema) {
    for (int i = 0; i < schema->input_names.count; i++)
        digest = digest_column_kind(digest, &schema->inputs[i]);
    for (int i = 0; i < schema->feature_count && !schema_is_numeric(schema); i++) {
        double facts[] = {schema->features[i].kind, schema->features[i].column,
                          schema->features[i].parameter};
        digest = hash_bytes(digest, facts, sizeof facts);
    }
    return digest;
}

static uint64_t digest_rows(uint64_t digest, const Samples *samples, const DatasetInfo *info) {
    for (int split = 0; split < DATA_SPLITS && info->has_weights; split++)
        digest = hash_bytes(digest, samples->weights[split], sizeof(float) * samples->rows[split]);
    return info->cut_count > 0 ? hash_bytes(digest, info->cuts, sizeof(int) * info->cut_count) : digest;
}

Status dataset_info_digest(const Samples *samples, Arena *arena, DatasetInfo *info, Error *error) {
    info->target_digests = ARENA_NEW(arena, uint64_t, samples->target_count);
    if (!info->target_digests)
        return NO_MEMORY(error);
    int32_t counts[] = {samples->input_count, samples->rows[SPLIT_TRAIN], samples->rows[SPLIT_TEST]};
    info->input_digest = hash_bytes(0, counts, sizeof counts);
    for (int split = 0; split < DATA_SPLITS; split++) {
        info->rows[split] = samples->rows[split];
        info->input_digest = hash_bytes(info->input_digest, samples->inputs[split],
                                        sizeof(float) * samples->rows[split] * samples->input_count);
    }
    if (dataset_has_images(info))
        info->input_digest = hash_bytes(info->input_digest, &info->images, sizeof info->images);
    info->has_weights = samples->weights[SPLIT_TRAIN] != NULL;
    info->input_digest = digest_rows(digest_features(info->input_digest, &info->schema), samples, info);
    for (int target = 0; target < samples->target_count; target++)
        info->target_digests[target] = digest_column(samples, target);
    for (int target = 0; target < info->schema.target_names.count; target++)
        info->target_digests[target] =
            digest_column_kind(info->target_digests[target], &info->schema.targets[target]);
    info->digest =
        hash_bytes(info->input_digest, info->target_digests, sizeof(uint64_t) * samples->target_count);
    return STATUS_OK;
}

static TextList copy_texts(TextList texts, Arena *arena) {
    const char **items = ARENA_NEW(arena, const char *, texts.count);
    for (int i = 0; items && i < texts.count; i++) {
        items[i] = arena_format(arena, "%s", texts.items[i]);
        items = items[i] ? items : NULL;
    }
    return (TextList){items, texts.count};
}

Status dataset_info_remark_on_logarithms(Arena *arena, DatasetInfo *info, Error *error) {
    enum { MOST_NAMED = 4 };
    Error named = {""};
    int count = 0;
    for (int i = 0; i < info->schema.target_names.count; i++)
        if (info->schema.targets[i].is_logarithmic && count++ < MOST_NAMED)
            error_write(&named, "%s%s'%.100s'", named.text, count > 1 ? ", " : "",
                        info->schema.target_names.items[i]);
    if (count == 0)
        return STATUS_OK;
    if (count > MOST_NAMED)
        error_write(&named, "%s and %d more", named.text, count - MOST_NAMED);
    const char **remarks = ARENA_NEW(arena, const char *, info->remarks.count + 1);
    if (!remarks)
        return NO_MEMORY(error);
    for (int i = 0; i < info->remarks.count; i++)
        remarks[i] = info->remarks.items[i];
    remarks[info->remarks.count] = arena_format(arena, "learnt the logarithm of %s", named.text);
    info->remarks = (TextList){remarks, info->remarks.count + 1};
    return remarks[info->remarks.count - 1] ? STATUS_OK : NO_MEMORY(error);
}

Status dataset_info_make(const DatasetSpec *spec, const Dataset *dataset, Arena *arena, DatasetInfo *info,
                         Error *error) {
    *info = (DatasetInfo){.name = spec->name,
                          .source = arena_format(arena, "%s", spec->path),
                          .test_source = arena_format(arena, "%s", spec->test_path ? spec->test_path : ""),
                          .left_out = arena_format(arena, "%s", dataset->left_out),
                          .images = image_info(dataset, spec->image_size),
                          .cuts = arena_copy(arena, dataset->cuts, sizeof(int) * dataset->cut_count),
                          .cut_count = dataset->cut_count,
                          .remarks = copy_texts(dataset->remarks, arena),
                          .reading = arena_format(arena, "%s", dataset->reading)};
    if (!info->source || !info->test_source || !info->left_out || !info->cuts || !info->remarks.items ||
        !info->reading)
        return NO_MEMORY(error);
    TRY(schema_copy(&dataset->schema, arena, &info->schema, error));
    TRY(dataset_info_remark_on_logarithms(arena, info, error));
    return dataset_info_digest(&dataset->samples, arena, info, error);
}

uint64_t init_digest(const Shape *shape, const float *weights) {
    return hash_bytes(0, weights, sizeof(float) * shape_parameter_count(shape));
}

static void encode_names(TextList names, Buffer *out) {
    buffer_put_count(out, (uint64_t)names.count);
    for (int i = 0; i < names.count; i++)
        buffer_put_text(out, names.items[i]);
}

static TextList decode_names(Reader *in, Arena *arena, int most) {
    int count = read_int(in, most);
    const char **items = ARENA_NEW(arena, const char *, count);
    in->failed |= !items;
    for (int i = 0; items && i < count; i++)
        items[i] = read_text(in);
    return (TextList){items, items ? count : 0};
}

static void encode_image_size(ImageSize size, Buffer *out) {
    buffer_put_count(out, (uint64_t)size.height);
    buffer_put_count(out, (uint64_t)size.width);
}

static ImageSize decode_image_size(Reader *in) {
    ImageSize size = {.height = read_int(in, MAX_IMAGE_SIDE)};
    size.width = read_int(in, MAX_IMAGE_SIDE);
    in->failed |= size.height == 0 || size.width == 0;
    return size;
}

// What is known of images comes last, and only where there are no input names.
void dataset_info_encode(const DatasetInfo *info, Buffer *out) {
    buffer_put_text(out, info->name);
    buffer_put_text(out, info->source);
    buffer_put_text(out, info->test_source);
    buffer_put_text(out, info->left_out);
    schema_encode(&info->schema, out);
    encode_names(info->remarks, out);
    buffer_put_count(out, info->has_weights);
    buffer_put_count(out, (uint64_t)info->cut_count);
    buffer_put(out, info->cuts, sizeof(int) * info->cut_count);
    for (int split = 0; split < DATA_SPLITS; split++)
        buffer_put_count(out, (uint64_t)info->rows[split]);
    buffer_put_u64(out, info->digest);
    buffer_put_u64(out, info->input_digest);
    buffer_put(out, info->target_digests, sizeof(uint64_t) * info->schema.target_names.count);
    if (!dataset_has_images(info))
        return;
    encode_image_size(info->images.stored, out);
    encode_image_size(info->images.resized, out);
    buffer_put_u64(out, info->images.digest);
}

static void decode_description(Reader *in, uint32_t version, Arena *arena, DatasetInfo *info) {
    if (version < 3) {
        TextList inputs = decode_names(in, arena, MAX_WIDTH), targets = decode_names(in, arena, MAX_TARGETS);
        in->failed |= schema_of_numbers(inputs, targets, arena, &info->schema, &(Error){""}) != STATUS_OK;
        return;
    }
    schema_decode(in, arena, &info->schema);
    info->remarks = decode_names(in, arena, MAX_WIDTH);
    info->has_weights = read_int(in, 1);
    info->cut_count = read_int(in, MAX_CUTS);
    info->cuts = read_array(in, arena, (size_t)info->cut_count, sizeof(int));
}

static bool cuts_ascend(const DatasetInfo *info) {
    for (int i = 0; i < info->cut_count; i++)
        if (info->cuts[i] <= (i > 0 ? info->cuts[i - 1] : 0) || info->cuts[i] >= info->rows[SPLIT_TRAIN])
            return false;
    return true;
}

void dataset_info_decode(Reader *in, uint32_t version, Arena *arena, DatasetInfo *info) {
    *info = (DatasetInfo){.name = read_text(in)};
    info->source = read_text(in);
    info->test_source = read_text(in);
    info->left_out = read_text(in);
    decode_description(in, version, arena, info);
    for (int split = 0; split < DATA_SPLITS; split++)
        info->rows[split] = read_int(in, MAX_ROWS);
    in->failed |= info->rows[SPLIT_TRAIN] == 0 || info->schema.target_names.count == 0;
    in->failed = in->failed || !cuts_ascend(info);
    info->digest = read_u64(in);
    info->input_digest = read_u64(in);
    info->target_digests = read_array(in, arena, (size_t)info->schema.target_names.count, sizeof(uint64_t));
    if (info->schema.input_names.count > 0)
        return;
    info->images.stored = decode_image_size(in);
    info->images.resized = decode_image_size(in);
    info->images.digest = read_u64(in);
}

void init_info_encode(const InitInfo *info, Buffer *out) {
    buffer_put_text(out, info->name);
    architecture_encode(&info->shape.architecture, out);
    buffer_put_count(out, (uint64_t)info->shape.inputs);
    buffer_put_count(out, (uint64_t)info->shape.outputs);
    buffer_put_u64(out, info->digest);
}

void init_info_decode(Reader *in, InitInfo *info) {
    info->name = read_text(in);
    architecture_decode(in, &info->shape.architecture);
    info->shape.inputs = read_int(in, MAX_WIDTH);
    info->shape.outputs = read_int(in, MAX_TARGETS);
    info->digest = read_u64(in);
}
