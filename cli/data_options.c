#include "cli/data_options.h"

#include "common/base/macros.h"

static const Option OPTIONS[] = {
    [TABLE_HEADER] = {"--header", "LINE", "the line of a table's header, from 1, or false", NULL},
    [TABLE_SEPARATOR] = {"--separator", "C", "between a table's cells: a character, tab or space", NULL},
    [TABLE_DECIMAL] = {"--decimal", "C", "a table's decimal mark: . or ,", NULL},
    [TABLE_ENCODING] = {"--encoding", "NAME", "a table's encoding, as `iconv -l` names it", NULL},
    {"--missing", "VALUE,...", "values that stand for a gap, or none if odd values are real", NULL},
};

const OptionList TABLE_OPTIONS = {OPTIONS, COUNT_OF(OPTIONS)};

Status table_options_read(const Arguments *arguments, TableOptions *options, Error *error) {
    *options = (TableOptions){0};
    for (TableOption option = 0; option < TABLE_OPTION_COUNT; option++) {
        const char *name = OPTIONS[option].name, *text = option_text(arguments, name);
        if (text)
            TRY_IN(table_option_parse(option, text, options, error), error, "%s", name);
    }
    return STATUS_OK;
}

Status data_spec_read(const Arguments *arguments, const char *path, DatasetSpec *spec, Error *error) {
    *spec = (DatasetSpec){.path = path, .train_rows = NOT_GIVEN, .test_rows = 0, .shuffle_seed = NOT_GIVEN};
    for (int key = 0; key < DATASET_KEY_COUNT; key++)
        spec->where[key] = "DATA";
    for (TableOption option = 0; option < TABLE_OPTION_COUNT; option++)
        spec->where[DATASET_HEADER + option] = OPTIONS[option].name;
    spec->where[DATASET_INPUTS] = "--inputs";
    spec->where[DATASET_TARGETS] = "--targets";
    spec->where[DATASET_TRAIN_ROWS] = "--train-rows";
    spec->where[DATASET_MISSING] = "--missing";
    TRY(option_list(arguments, "--missing", (Arena *)&arguments->arena, &spec->missing, error));
    return table_options_read(arguments, &spec->table, error);
}

void tell_of_data(const Dataset *dataset) {
    for (int i = 0; i < dataset->remarks.count; i++)
        tell_user("note: %s", dataset->remarks.items[i]);
}
