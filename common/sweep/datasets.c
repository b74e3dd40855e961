#include "common/sweep/parts.h"

const char *const DATASET_KEY_NAMES[DATASET_KEY_COUNT] = {
    [DATASET_PATH] = "path",
    [DATASET_TEST_PATH] = "test_path",
    [DATASET_INPUTS] = "inputs",
    [DATASET_TARGETS] = "targets",
    [DATASET_EXCLUDE] = "exclude",
    [DATASET_CATEGORIES] = "categories",
    [DATASET_MISSING] = "missing",
    [DATASET_GROUP] = "group",
    [DATASET_WEIGHT] = "weight",
    [DATASET_LOG_TARGETS] = "log_targets",
    [DATASET_TRAIN_ROWS] = "train_rows",
    [DATASET_TEST_ROWS] = "test_rows",
    [DATASET_SHUFFLE_ROWS] = "shuffle_rows",
    [DATASET_DROP_BAD_ROWS] = "drop_bad_rows",
    [DATASET_SKIP_UNREADABLE] = "skip_unreadable",
    [DATASET_IMAGE_SIZE] = "image_size",
    [DATASET_HEADER] = "header",
    [DATASET_SEPARATOR] = "separator",
    [DATASET_DECIMAL] = "decimal",
    [DATASET_ENCODING] = "encoding",
};

static Status read_image_size(const Node *node, const char *context, ImageSize *size, Error *error) {
    if (node->kind != NODE_LIST || node->count != 2)
        return BAD_NODE(error, node, context, "expected [HEIGHT, WIDTH], as in [224, 224]");
    int64_t sides[2];
    for (int i = 0; i < 2; i++)
        TRY(node_read_whole(node_item(node, i), context, 1, MAX_IMAGE_SIDE, &sides[i], error));
    *size = (ImageSize){(int)sides[0], (int)sides[1]};
    return STATUS_OK;
}

static Status read_column(const Node *node, const char *context, const char **name, Error *error) {
    *name = node->text;
    return node_expect_scalar(node, context, error);
}

static Status read_test_rows(const Node *node, const char *context, DatasetSpec *spec, Error *error) {
    double number;
    spec->tests_automatically = strcasecmp(node->text, "auto") == 0;
    if (spec->tests_automatically)
        return STATUS_OK;
    if (!parse_number(node->text, &number) || number <= 0 || number >= 1)
        return node_read_whole(node, context, 0, MAX_ROWS, &spec->test_rows, error);
    spec->test_share = number;
    return STATUS_OK;
}

static Status read_shuffling(const Node *node, const char *context, DatasetSpec *spec, Error *error) {
    Node seed = *node;
    seed.text = take_auto(node->text, spec);
    if (node_read_whole(&seed, context, 0, key_info(KEY_SEED)->most, &spec->shuffle_seed, error) != STATUS_OK)
        return BAD_INPUT(error, "%s; or write auto, or auto:SEED", error->text);
    return STATUS_OK;
}

static Status read_key(Sweep *sweep, DatasetKey key, const Node *node, const char *context, DatasetSpec *spec,
                       Error *error) {
    switch (key) {
    case DATASET_PATH:
        return read_path(sweep, node, context, &spec->path, error);
    case DATASET_TEST_PATH:
        return read_path(sweep, node, context, &spec->test_path, error);
    case DATASET_INPUTS:
        return node_read_texts(node, context, &sweep->arena, &spec->inputs, error);
    case DATASET_TARGETS:
        return node_read_texts(node, context, &sweep->arena, &spec->targets, error);
    case DATASET_EXCLUDE:
        return node_read_texts(node, context, &sweep->arena, &spec->exclude, error);
    case DATASET_CATEGORIES:
        return node_read_texts(node, context, &sweep->arena, &spec->categories, error);
    case DATASET_MISSING:
        return node_read_texts(node, context, &sweep->arena, &spec->missing, error);
    case DATASET_LOG_TARGETS:
        return node_read_texts(node, context, &sweep->arena, &spec->log_targets, error);
    case DATASET_GROUP:
        return read_column(node, context, &spec->group, error);
    case DATASET_WEIGHT:
        return read_column(node, context, &spec->weight, error);
    case DATASET_TRAIN_ROWS:
        return node_read_whole(node, context, 1, MAX_ROWS, &spec->train_rows, error);
    case DATASET_TEST_ROWS:
        return read_test_rows(node, context, spec, error);
    case DATASET_SHUFFLE_ROWS:
        return read_shuffling(node, context, spec, error);
    case DATASET_IMAGE_SIZE:
        return read_image_size(node, context, &spec->image_size, error);
    case DATASET_DROP_BAD_ROWS:
        return node_read_truth(node, context, &spec->drop_bad_rows, error);
    case DATASET_SKIP_UNREADABLE:
        return node_read_truth(node, context, &spec->skip_unreadable, error);
    default:
        TRY(node_expect_scalar(node, context, error));
        TRY_IN(table_option_parse((TableOption)(key - DATASET_HEADER), node->text, &spec->table, error),
               error, WHERE(node, context));
        return STATUS_OK;
    }
}

static Status read_dataset(Sweep *sweep, Entry entry, DatasetSpec *spec, Error *error) {
    TRY(check_name(entry.key, "datasets", error));
    *spec = (DatasetSpec){
        .name = entry.key->text, .train_rows = NOT_GIVEN, .test_rows = NOT_GIVEN, .shuffle_seed = NOT_GIVEN};
    const char *context = arena_format(&sweep->arena, "datasets.%s", spec->name);
    if (!context)
        return NO_MEMORY(error);
    const Node *values[DATASET_KEY_COUNT];
    TRY(node_read_keys(entry.value, context, (TextList){DATASET_KEY_NAMES, DATASET_KEY_COUNT}, values,
                       error));
    if (!values[DATASET_PATH])
        return BAD_NODE(error, entry.key, context, "it needs `path`, the data file");
    for (DatasetKey key = 0; key < DATASET_KEY_COUNT; key++) {
        const char *key_context = arena_format(&sweep->arena, "%s.%s", context, DATASET_KEY_NAMES[key]);
        if (!key_context)
            return NO_MEMORY(error);
        spec->where[key] =
            arena_format(&sweep->arena, WHERE(values[key] ? values[key] : entry.key, key_context));
        if (!spec->where[key])
            return NO_MEMORY(error);
        if (values[key] &&
            (!values[key]->is_null || key == DATASET_PATH)) // so that --set can take a key away
            TRY(read_key(sweep, key, values[key], key_context, spec, error));
    }
    return STATUS_OK;
}

Status read_datasets(Sweep *sweep, const Node *datasets, Error *error) {
    if (datasets->kind != NODE_MAPPING || datasets->count == 0)
        return BAD_NODE(error, datasets, "datasets",
                        "expected a name for each dataset, as in `mine: {path: table.csv, targets: [y]}`");
    sweep->datasets = ARENA_NEW(&sweep->arena, DatasetSpec, datasets->count);
    if (!sweep->datasets)
        return NO_MEMORY(error);
    for (int i = 0; i < datasets->count; i++)
        TRY(read_dataset(sweep, datasets->entries[i], &sweep->datasets[sweep->dataset_count++], error));
    return STATUS_OK;
}
