// Loads a dataset and prints it as JSON, for the tests that write their files with NumPy and h5py.
// Usage: print_dataset PATH [KEY=VALUE]...   The keys are a dataset's; `inputs` and `targets` may repeat.
// `show=inputs` loads the inputs alone, and `show=counts` leaves the values out.
#include "common/base/macros.h"
#include "common/data/dataset.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_WORDS = 32 };

static const char *const keys[DATASET_KEY_COUNT + 1] = {
    "path",      "test_path",    "inputs",        "targets",         "train_rows",
    "test_rows", "shuffle_rows", "drop_bad_rows", "skip_unreadable", "image_size",
    "header",    "separator",    "decimal",       "encoding",        "show"};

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

static int64_t number_of(const Options *options, DatasetKey key) {
    return options->words[key][0] ? strtoll(options->words[key][0], NULL, 10) : NOT_GIVEN;
}

static DatasetSpec spec_of(const char *path, const Options *options) {
    DatasetSpec spec = {.name = "data",
                        .path = path,
                        .test_path = options->words[DATASET_TEST_PATH][0],
                        .inputs = {options->words[DATASET_INPUTS], options->counts[DATASET_INPUTS]},
                        .targets = {options->words[DATASET_TARGETS], options->counts[DATASET_TARGETS]},
                        .train_rows = number_of(options, DATASET_TRAIN_ROWS),
                        .test_rows = number_of(options, DATASET_TEST_ROWS),
                        .shuffle_seed = number_of(options, DATASET_SHUFFLE_ROWS),
                        .drop_bad_rows = number_of(options, DATASET_DROP_BAD_ROWS) > 0,
                        .skip_unreadable = number_of(options, DATASET_SKIP_UNREADABLE) > 0};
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
        for (int i = 0; i < width; i++)
            printf(i ? ", %.8e" : "%.8e", values[(size_t)row * width + i]);
        printf("]");
    }
    printf("],\n");
}

static void print_dataset(const Dataset *dataset, bool with_values) {
    const Samples *samples = &dataset->samples;
    printf("{");
    print_texts("input_names", dataset->schema.input_names);
    print_texts("target_names", dataset->schema.target_names);
    print_texts("warnings", dataset->remarks);
    print_texts("reading", (TextList){&dataset->reading, 1});
    print_texts("left_out", (TextList){&dataset->left_out, 1});
    for (Split split = 0; with_values && split < DATA_SPLITS; split++) {
        const char *name = split == SPLIT_TRAIN ? "train" : "test";
        print_matrix(name, "inputs", samples->inputs[split], samples->rows[split], samples->input_count);
        print_matrix(name, "targets", samples->targets[split], samples->rows[split], samples->target_count);
    }
    printf("\"rows\": [%d, %d]}\n", samples->rows[SPLIT_TRAIN], samples->rows[SPLIT_TEST]);
}

int main(int count, char **arguments) {
    Options options = {0};
    if (!parse_options(count, arguments, &options)) {
        fprintf(stderr, "usage: print_dataset PATH [KEY=VALUE]...\n");
        return 1;
    }
    DatasetSpec spec = spec_of(arguments[1], &options);
    const char *show = options.words[DATASET_KEY_COUNT][0] ? options.words[DATASET_KEY_COUNT][0] : "";
    Arena arena = {0};
    Dataset dataset;
    Error error;
    Status status = STATUS_OK;
    for (TableOption option = 0; option < TABLE_OPTION_COUNT && status == STATUS_OK; option++)
        if (options.counts[DATASET_HEADER + option])
            status =
                table_option_parse(option, options.words[DATASET_HEADER + option][0], &spec.table, &error);
    if (status == STATUS_OK)
        status = strcmp(show, "inputs") == 0 ? dataset_load_inputs(&spec, NULL, &arena, &dataset, &error)
                                             : dataset_load(&spec, &arena, &dataset, &error);
    if (status == STATUS_OK)
        print_dataset(&dataset, strcmp(show, "counts") != 0);
    else
        fprintf(stderr, "%s\n", error.text);
    arena_free(&arena);
    return (int)status;
}
