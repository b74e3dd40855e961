// Loads a dataset and prints it as JSON, for the tests that write their files with NumPy and h5py.
// Usage: print_dataset PATH [KEY=VALUE]...   The keys are a dataset's, and those of lists may repeat.
// `show=inputs` loads the inputs alone, and `show=counts` leaves the values out. With `new=FILE`, it prints
// that file as new data for the dataset's schema, with the columns `new_inputs`.
#include "common/base/macros.h"
#include "common/data/dataset.h"
#include "common/data/schema_json.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_WORDS = 32 };
enum { KEY_SHOW = DATASET_KEY_COUNT, KEY_NEW, KEY_NEW_INPUTS };

static const char *const keys[] = {"path",         "test_path",     "inputs",          "targets",
                                   "exclude",      "categories",    "missing",         "group",
                                   "weight",       "log_targets",   "train_rows",      "test_rows",
                                   "shuffle_rows", "drop_bad_rows", "skip_unreadable", "image_size",
                                   "header",       "separator",     "decimal",         "encoding",
                                   "show",         "new",           "new_inputs"};

typedef struct {
    const char *words[COUNT_OF(keys)][MOST_WORDS];
    int counts[COUNT_OF(keys)];
} Options;

static bool parse_options(int count, char **arguments, Options *options) {
    for (int i = 2; i < count; i++) {
        char *equals = strchr(arguments[i], '=');
        if (!equals)
            return false;
        *equals = '\0';
        int key = text_find((TextList){keys, COUNT_OF(keys)}, arguments[i]);
        if (key < 0 || options->counts[key] == MOST_WORDS)
            return false;
        options->words[key][options->counts[key]++] = equals + 1;
    }
    return count >= 2;
}

static TextList list_of(const Options *options, int key) {
    return (TextList){options->words[key], options->counts[key]};
}

static bool is_given_as(const Options *options, int key, const char *word) {
    return text_find(list_of(options, key), word) >= 0;
}

static int64_t number_of(const Options *options, DatasetKey key) {
    return options->words[key][0] ? strtoll(options->words[key][0], NULL, 10) : NOT_GIVEN;
}

static DatasetSpec spec_of(const char *path, const Options *options) {
    const char *test_rows = options->words[DATASET_TEST_ROWS][0];
    DatasetSpec spec = {.name = "data",
                        .path = path,
                        .test_path = options->words[DATASET_TEST_PATH][0],
                        .inputs = list_of(options, DATASET_INPUTS),
                        .targets = list_of(options, DATASET_TARGETS),
                        .exclude = list_of(options, DATASET_EXCLUDE),
                        .categories = list_of(options, DATASET_CATEGORIES),
                        .missing = list_of(options, DATASET_MISSING),
                        .log_targets = list_of(options, DATASET_LOG_TARGETS),
                        .group = options->words[DATASET_GROUP][0],
                        .weight = options->words[DATASET_WEIGHT][0],
                        .train_rows = number_of(options, DATASET_TRAIN_ROWS),
                        .test_rows = number_of(options, DATASET_TEST_ROWS),
                        .test_share = test_rows ? fmod(strtod(test_rows, NULL), 1) : 0,
                        .shuffle_seed = NOT_GIVEN,
                        .drop_bad_rows = number_of(options, DATASET_DROP_BAD_ROWS) > 0,
                        .skip_unreadable = number_of(options, DATASET_SKIP_UNREADABLE) > 0};
    if (options->words[DATASET_SHUFFLE_ROWS][0])
        spec.shuffle_seed = strtoll(take_auto(options->words[DATASET_SHUFFLE_ROWS][0], &spec), NULL, 10);
    spec.tests_automatically = test_rows && strcmp(test_rows, "auto") == 0;
    memcpy(spec.where, keys, sizeof spec.where);
    return spec;
}

static void print_texts(const char *key, TextList texts) {
    printf("\"%s\": [", key);
    for (int i = 0; i < texts.count; i++) {
        printf(i ? ", \"" : "\"");
        for (const char *c = texts.items[i]; *c; c++)
            printf(*c == '"' || *c == '\\' ? "\\%c" : "%c", *c);
        printf("\"");
    }
    printf("],\n");
}

static void print_matrix(const char *split, const char *kind, const float *values, int rows, int width) {
    printf("\"%s_%s\": [", split, kind);
    for (int row = 0; row < rows; row++) {
        printf(row ? ",\n[" : "\n[");
        for (int i = 0; i < width; i++, values++)
            printf("%s%s", i ? ", " : "", isnan(*values) ? "NaN" : format_exact(*values).text);
        printf("]");
    }
    printf("],\n");
}

static void print_dataset(const Dataset *dataset, bool with_values) {
    const Samples *samples = &dataset->samples;
    printf("{");
    print_texts("input_names", dataset->schema.input_names);
    print_texts("target_names", dataset->schema.target_names);
    print_texts("remarks", dataset->remarks);
    print_texts("reading", (TextList){&dataset->reading, 1});
    print_texts("left_out", (TextList){&dataset->left_out, 1});
    for (Split split = 0; with_values && split < DATA_SPLITS; split++) {
        const char *name = split == SPLIT_TRAIN ? "train" : "test";
        print_matrix(name, "inputs", samples->inputs[split], samples->rows[split], samples->input_count);
        print_matrix(name, "targets", samples->targets[split], samples->rows[split], samples->target_count);
        if (samples->weights[split])
            print_matrix(name, "weights", samples->weights[split], samples->rows[split], 1);
    }
    Buffer schema = {0};
    schema_encode(&dataset->schema, &schema);
    Reader text = buffer_reader(&schema);
    printf("\"schema\": %s,\n\"cuts\": [", read_text(&text));
    buffer_free(&schema);
    for (int i = 0; i < dataset->cut_count; i++)
        printf(i ? ", %d" : "%d", dataset->cuts[i]);
    printf("],\n\"rows\": [%d, %d]}\n", samples->rows[SPLIT_TRAIN], samples->rows[SPLIT_TEST]);
}

static Status load(const char *path, const Options *options, Arena *arena, Dataset *dataset, Error *error) {
    DatasetSpec spec = spec_of(path, options);
    for (TableOption option = 0; option < TABLE_OPTION_COUNT; option++)
        if (options->counts[DATASET_HEADER + option])
            TRY(table_option_parse(option, options->words[DATASET_HEADER + option][0], &spec.table, error));
    if (is_given_as(options, KEY_SHOW, "inputs"))
        return dataset_load_inputs(&spec, NULL, arena, dataset, error);
    TRY(dataset_load(&spec, arena, dataset, error));
    if (!options->counts[KEY_NEW])
        return STATUS_OK;
    Schema stored;
    TRY(schema_copy(&dataset->schema, arena, &stored, error));
    spec = spec_of(options->words[KEY_NEW][0], &(Options){0});
    spec.inputs = list_of(options, KEY_NEW_INPUTS);
    return dataset_load_inputs(&spec, &stored, arena, dataset, error);
}

int main(int count, char **arguments) {
    Options options = {0};
    if (!parse_options(count, arguments, &options)) {
        fprintf(stderr, "usage: print_dataset PATH [KEY=VALUE]...\n");
        return 1;
    }
    Arena arena = {0};
    Dataset dataset;
    Error error;
    Status status = load(arguments[1], &options, &arena, &dataset, &error);
    if (status == STATUS_OK)
        print_dataset(&dataset, !is_given_as(&options, KEY_SHOW, "counts"));
    else
        fprintf(stderr, "%s\n", error.text);
    arena_free(&arena);
    return (int)status;
}
