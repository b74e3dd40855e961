#include "common/data/numbered.h"

#include <stdlib.h>

// "observations[2]" is column 2 of "observations", and a table's "2" is column 2 of "".
typedef struct {
    const char *name;
    size_t array_length;
    long column;
} Numbered;

static Numbered take_apart(const char *name) {
    const char *open = strrchr(name, '[');
    return (Numbered){name, open ? (size_t)(open - name) : 0, strtol(open ? open + 1 : name, NULL, 10)};
}

static bool is_in_array(Numbered column, const SchemaColumn *schema, Numbered array, int width) {
    return schema->array_width == width && column.column >= 0 && column.column < width &&
           column.array_length == array.array_length &&
           strncmp(column.name, array.name, array.array_length) == 0;
}

// Gives 0 if the source has no such array, or has names of its own; the usual rules then apply.
static Status measure_array(Source *source, Numbered array, int *width, Error *error) {
    *width = 0;
    if (source->is_table != (array.array_length == 0))
        return STATUS_OK;
    if (source->is_table) {
        *width = !source->no_header && text_find(source->names, array.name) >= 0 ? 0 : source->names.count;
        return STATUS_OK;
    }
    int place =
        text_find_any_case(source->names, path_format("%.*s", (int)array.array_length, array.name).text);
    ArrayShape shape = {0};
    if (place >= 0)
        TRY(source_measure(source, place, &shape, error));
    *width = (int)shape.columns;
    return STATUS_OK;
}

typedef enum { WAS_UNUSED, WAS_INPUT, WAS_TARGET } Use;

static int mark_use(TextList names, const SchemaColumn *columns, Numbered array, int width, Use use,
                    int *uses) {
    int count = 0;
    for (int i = 0; i < names.count; i++)
        if (is_in_array(take_apart(names.items[i]), &columns[i], array, width)) {
            uses[take_apart(names.items[i]).column] = (int)use;
            count++;
        }
    return count;
}

// Names all the inputs that come from the same array as input `first`.
static Status name_array(const Schema *model, int first, Source *source, const char **names, Error *error) {
    Numbered array = take_apart(model->input_names.items[first]);
    int width = model->inputs[first].array_width, new_width;
    TRY(measure_array(source, array, &new_width, error));
    int *places = ARENA_NEW(&source->arena, int, width); // first each column's use, then its new number
    if (!places)
        return NO_MEMORY(error);
    int targets = mark_use(model->target_names, model->targets, array, width, WAS_TARGET, places);
    int inputs = mark_use(model->input_names, model->inputs, array, width, WAS_INPUT, places);
    new_width = new_width ? new_width : width;
    if (new_width != width && new_width != width - targets && new_width != inputs)
        return BAD_INPUT(error, "%s has %s, but had %d in training, of which the model takes %d",
                         source->is_table ? "it"
                                          : path_format("'%.*s'", (int)array.array_length, array.name).text,
                         format_count(new_width, "column").text, width, inputs);
    for (int column = 0, next = 0; column < width; column++) {
        bool is_there = new_width == width || places[column] == WAS_INPUT ||
                        (new_width != inputs && places[column] == WAS_UNUSED);
        places[column] = is_there ? next++ : -1;
    }
    for (int i = first; i < model->input_names.count; i++) {
        Numbered input = take_apart(model->input_names.items[i]);
        if (!is_in_array(input, &model->inputs[i], array, width))
            continue;
        names[i] = array.array_length ? arena_format(&source->arena, "%.*s[%d]", (int)array.array_length,
                                                     array.name, places[input.column])
                                      : arena_format(&source->arena, "%d", places[input.column]);
        if (!names[i])
            return NO_MEMORY(error);
    }
    return STATUS_OK;
}

Status names_in_new_data(const Schema *model, Source *source, TextList *names, Error *error) {
    const char **items = ARENA_NEW(&source->arena, const char *, model->input_names.count);
    if (!items)
        return NO_MEMORY(error);
    for (int i = 0; i < model->input_names.count; i++) {
        if (!items[i] && model->inputs[i].array_width > 0 && model->inputs[i].array_width <= MAX_COLUMNS)
            TRY(name_array(model, i, source, items, error));
        items[i] = items[i] ? items[i] : model->input_names.items[i];
    }
    *names = (TextList){items, model->input_names.count};
    return STATUS_OK;
}
