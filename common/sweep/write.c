#include "common/sweep/write.h"

#include "common/base/files.h"
#include "common/sweep/parts.h"

#include <yaml.h>

typedef struct {
    yaml_document_t yaml;
    int dataset;          // its mapping
    const char *not_text; // the first thing that is not UTF-8
    Arena arena;
} Writer;

static int add_scalar(Writer *writer, const char *text, yaml_scalar_style_t style) {
    int node = yaml_document_add_scalar(&writer->yaml, NULL, (yaml_char_t *)text, -1, style);
    if (!node && !writer->not_text)
        writer->not_text = arena_format(&writer->arena, "%s", text);
    return node;
}

// In quotes, so that a column called `null` stays a name.
static int add_text(Writer *writer, const char *text) {
    return add_scalar(writer, text, YAML_DOUBLE_QUOTED_SCALAR_STYLE);
}

static int add_word(Writer *writer, const char *word) {
    return add_scalar(writer, word, YAML_PLAIN_SCALAR_STYLE);
}

static int add_path(Writer *writer, const char *path) {
    FilePath whole = path_absolute(path);
    Buffer escaped = {0};
    for (const char *c = whole.text; *c; c++)
        buffer_print(&escaped, *c == '$' ? "$%c" : "%c", *c);
    int node = add_text(writer, buffer_text(&escaped));
    buffer_free(&escaped);
    return node;
}

static int add_texts(Writer *writer, TextList texts) {
    int list = yaml_document_add_sequence(&writer->yaml, NULL, YAML_FLOW_SEQUENCE_STYLE);
    for (int i = 0; list && i < texts.count; i++) {
        int item = add_text(writer, texts.items[i]);
        list = item && yaml_document_append_sequence_item(&writer->yaml, list, item) ? list : 0;
    }
    return list;
}

static bool add_entry(Writer *writer, int mapping, int key, int value) {
    return mapping && key && value && yaml_document_append_mapping_pair(&writer->yaml, mapping, key, value);
}

static bool set_key(Writer *writer, DatasetKey key, int value) {
    return add_entry(writer, writer->dataset, add_word(writer, DATASET_KEY_NAMES[key]), value);
}

static bool set_number(Writer *writer, DatasetKey key, double number) {
    return number == NOT_GIVEN || set_key(writer, key, add_word(writer, format_exact(number).text));
}

static bool set_table_options(Writer *writer, const TableOptions *options) {
    for (TableOption option = 0; option < TABLE_OPTION_COUNT; option++) {
        ShortText text = table_option_format(option, options);
        if (*text.text && !set_key(writer, DATASET_HEADER + option, add_text(writer, text.text)))
            return false;
    }
    return true;
}

static bool set_list(Writer *writer, DatasetKey key, TextList texts) {
    return texts.count == 0 ||
           set_key(writer, key, is_none(texts) ? add_text(writer, texts.items[0]) : add_texts(writer, texts));
}

static bool set_columns(Writer *writer, const DatasetSpec *spec) {
    return set_list(writer, DATASET_INPUTS, spec->inputs) &&
           set_list(writer, DATASET_TARGETS, spec->targets) &&
           set_list(writer, DATASET_EXCLUDE, spec->exclude) &&
           set_list(writer, DATASET_CATEGORIES, spec->categories) &&
           set_list(writer, DATASET_MISSING, spec->missing) &&
           (!spec->group || set_key(writer, DATASET_GROUP, add_text(writer, spec->group))) &&
           (!spec->weight || set_key(writer, DATASET_WEIGHT, add_text(writer, spec->weight))) &&
           set_list(writer, DATASET_LOG_TARGETS, spec->log_targets);
}

static bool set_split(Writer *writer, const DatasetSpec *spec) {
    double test_rows = spec->test_share > 0 ? spec->test_share : (double)spec->test_rows;
    FilePath automatic = spec->shuffle_seed > 0 ? path_format("auto:%lld", (long long)spec->shuffle_seed)
                                                : path_format("auto");
    return set_number(writer, DATASET_TRAIN_ROWS, (double)spec->train_rows) &&
           (spec->tests_automatically ? set_key(writer, DATASET_TEST_ROWS, add_word(writer, "auto"))
                                      : set_number(writer, DATASET_TEST_ROWS, test_rows)) &&
           (spec->shuffles_automatically
                ? set_key(writer, DATASET_SHUFFLE_ROWS, add_word(writer, automatic.text))
                : set_number(writer, DATASET_SHUFFLE_ROWS, (double)spec->shuffle_seed));
}

static bool set_keys(Writer *writer, const DatasetSpec *spec) {
    return set_key(writer, DATASET_PATH, add_path(writer, spec->path)) &&
           (!spec->test_path || set_key(writer, DATASET_TEST_PATH, add_path(writer, spec->test_path))) &&
           set_columns(writer, spec) && set_split(writer, spec) &&
           (!spec->drop_bad_rows || set_key(writer, DATASET_DROP_BAD_ROWS, add_word(writer, "true"))) &&
           set_table_options(writer, &spec->table);
}

static bool fill_document(Writer *writer, const DatasetSpec *spec) {
    int root = yaml_document_add_mapping(&writer->yaml, NULL, YAML_BLOCK_MAPPING_STYLE);
    int datasets = yaml_document_add_mapping(&writer->yaml, NULL, YAML_BLOCK_MAPPING_STYLE);
    writer->dataset = yaml_document_add_mapping(&writer->yaml, NULL, YAML_BLOCK_MAPPING_STYLE);
    return add_entry(writer, root, add_word(writer, "name"), add_text(writer, spec->name)) &&
           add_entry(writer, root, add_word(writer, "datasets"), datasets) &&
           add_entry(writer, datasets, add_text(writer, spec->name), writer->dataset) &&
           set_keys(writer, spec);
}

static int append(void *out, unsigned char *bytes, size_t size) {
    buffer_put(out, bytes, size);
    return !((Buffer *)out)->failed;
}

// The emitter takes the document's content with it.
static bool emit(yaml_document_t *document, Buffer *out) {
    yaml_emitter_t emitter;
    if (!yaml_emitter_initialize(&emitter))
        return false;
    yaml_emitter_set_output(&emitter, append, out);
    yaml_emitter_set_unicode(&emitter, true);
    yaml_emitter_set_width(&emitter, -1);
    bool done = yaml_emitter_dump(&emitter, document);
    yaml_emitter_delete(&emitter);
    return done;
}

Status sweep_write_dataset(const DatasetSpec *spec, Buffer *out, Error *error) {
    Writer writer = {.dataset = 0};
    bool done = yaml_document_initialize(&writer.yaml, NULL, NULL, NULL, true, true) &&
                fill_document(&writer, spec) && emit(&writer.yaml, out);
    Status status = done ? STATUS_OK : NO_MEMORY(error);
    if (writer.not_text)
        status =
            BAD_INPUT(error, "'%s' is not UTF-8, so a sweep file cannot hold it; rename it", writer.not_text);
    yaml_document_delete(&writer.yaml);
    arena_free(&writer.arena);
    return status;
}
