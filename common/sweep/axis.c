// A key's values: a scalar, a range, a list of scalars and ranges, or something to draw from.
#include "common/sweep/parts.h"

#include "common/base/macros.h"
#include "common/job/architecture.h"

#include <string.h>
#include <strings.h>

typedef struct {
    Sweep *sweep;
    const char *context;
    Axis *axis;
} AxisReader;

static Status add_value(AxisReader *reader, const Node *node, double value, Error *error) {
    Axis *axis = reader->axis;
    if (++reader->sweep->value_count > MAX_JOBS + MAX_NODES)
        return BAD_NODE(error, node, reader->context, "too many values; a sweep has at most %d jobs",
                        MAX_JOBS);
    axis->values = arena_grow(&reader->sweep->arena, axis->values, (size_t)axis->count, sizeof value);
    if (!axis->values)
        return NO_MEMORY(error);
    axis->values[axis->count++] = value;
    return STATUS_OK;
}

static Status find_dataset(Sweep *sweep, const char *name, double *position, Error *error) {
    for (int i = 0; i < sweep->dataset_count; i++) {
        *position = i;
        if (strcmp(sweep->datasets[i].name, name) == 0)
            return STATUS_OK;
    }
    const char **names = ARENA_NEW(&sweep->arena, const char *, sweep->dataset_count);
    if (!names)
        return NO_MEMORY(error);
    for (int i = 0; i < sweep->dataset_count; i++)
        names[i] = sweep->datasets[i].name;
    return BAD_INPUT(error, "'%s' is not under `datasets`; %s", name,
                     suggest((TextList){names, sweep->dataset_count}, name).text);
}

Status find_architecture(Sweep *sweep, const Architecture *architecture, double *position, Error *error) {
    int found = 0;
    while (found < sweep->architecture_count &&
           !architecture_equal(&sweep->architectures[found], architecture))
        found++;
    *position = found;
    if (found < sweep->architecture_count)
        return STATUS_OK;
    if (found == MAX_ARCHITECTURES)
        return BAD_INPUT(error, "a sweep has at most %d architectures", MAX_ARCHITECTURES);
    sweep->architectures =
        arena_grow(&sweep->arena, sweep->architectures, (size_t)found, sizeof *architecture);
    if (!sweep->architectures)
        return NO_MEMORY(error);
    sweep->architectures[sweep->architecture_count++] = *architecture;
    return STATUS_OK;
}

static Status read_architecture(Sweep *sweep, const Node *node, double *position, Error *error) {
    Architecture architecture = {0};
    if (node->kind == NODE_SCALAR)
        TRY(architecture_parse(node->text, &architecture, error));
    else if (node->kind == NODE_MAPPING || node->count == 0)
        return BAD_INPUT(error, "expected 256x3, 128-64 or a nested list of widths such as [[128, 64]]");
    for (int i = 0; i < node->count; i++) {
        double width;
        if (!parse_number(node_item(node, i)->text, &width))
            return BAD_INPUT(error, "a nested list holds widths, and '%s' is not one",
                             node_item(node, i)->text);
        TRY(architecture_add_layer(&architecture, width, error));
    }
    return find_architecture(sweep, &architecture, position, error);
}

static Status read_init(AxisReader *reader, const Node *node, Error *error) {
    Sweep *sweep = reader->sweep;
    if (node->is_null || strcasecmp(node->text, "none") == 0)
        return add_value(reader, node, NO_INIT, error);
    InitFile file = {.name = node->text};
    TRY(read_path(sweep, node, reader->context, &file.path, error));
    for (int i = 0; i < sweep->init_count; i++)
        if (strcmp(sweep->inits[i].path, file.path) == 0)
            return add_value(reader, node, i, error);
    if (sweep->init_count == MAX_INITS)
        return BAD_NODE(error, node, reader->context, "a sweep has at most %d init files", MAX_INITS);
    sweep->inits = arena_grow(&sweep->arena, sweep->inits, (size_t)sweep->init_count, sizeof file);
    if (!sweep->inits)
        return NO_MEMORY(error);
    sweep->inits[sweep->init_count] = file;
    return add_value(reader, node, sweep->init_count++, error);
}

static Status read_range_values(AxisReader *reader, const Node *node, Error *error) {
    double *numbers, value;
    int count;
    TRY(read_range(node, reader->context, &reader->sweep->arena, &numbers, &count, error));
    for (int i = 0; i < count; i++) {
        TRY_IN(key_accept_number(reader->axis->key, numbers[i], &value, error), error,
               WHERE(node, reader->context));
        TRY(add_value(reader, node, value, error));
    }
    return STATUS_OK;
}

static DrawKind draw_kind(const Node *node) {
    static const char *const names[] = {"uniform", "loguniform", "choice"}; // in the order of DrawKind
    if (node->kind != NODE_MAPPING || node->count != 1)
        return DRAW_NONE;
    return (DrawKind)(text_find_any_case((TextList){names, COUNT_OF(names)}, node->entries[0].key->text) + 1);
}

static Status read_item(AxisReader *reader, const Node *node, Error *error) {
    Key key = reader->axis->key;
    ValueKind kind = key_info(key)->kind;
    if (draw_kind(node))
        return BAD_NODE(error, node, reader->context, "a draw stands alone, and cannot be an item of a list");
    if (key == KEY_INIT)
        return read_init(reader, node, error);
    if (node->kind == NODE_MAPPING && (kind == VALUE_REAL || kind == VALUE_INTEGER))
        return read_range_values(reader, node, error);
    if (key != KEY_ARCHITECTURE || node->is_null)
        TRY(node_expect_scalar(node, reader->context, error));
    double value = 0;
    Status status;
    if (key == KEY_ARCHITECTURE)
        status = read_architecture(reader->sweep, node, &value, error);
    else if (key == KEY_DATASET)
        status = find_dataset(reader->sweep, node->text, &value, error);
    else
        status = key_parse(key, node->text, &value, error);
    TRY_IN(status, error, WHERE(node, reader->context));
    return add_value(reader, node, value, error);
}

static Status read_items(AxisReader *reader, const Node *list, Error *error) {
    if (node_item_count(list) == 0)
        return BAD_NODE(error, list, reader->context, "the list is empty; give a value, or take the key out");
    for (int i = 0; i < node_item_count(list); i++)
        TRY(read_item(reader, node_item(list, i), error));
    return STATUS_OK;
}

static Status read_draw(AxisReader *reader, const Node *node, Error *error) {
    const Axis *axis = reader->axis;
    const char *name = node->entries[0].key->text;
    ValueKind kind = key_info(axis->key)->kind;
    if (axis->draw != DRAW_CHOICE && kind != VALUE_REAL && kind != VALUE_INTEGER)
        return BAD_NODE(error, node, reader->context,
                        "%s draws numbers; for this key, write {choice: [a, b]}", name);
    TRY(read_items(reader, node->entries[0].value, error));
    if (axis->draw == DRAW_CHOICE)
        return STATUS_OK;
    if (axis->count != 2 || axis->values[0] > axis->values[1])
        return BAD_NODE(error, node, reader->context, "%s takes [lowest, highest]", name);
    if (axis->draw == DRAW_LOGUNIFORM && axis->values[0] <= 0)
        return BAD_NODE(error, node, reader->context, "loguniform needs ends above 0, as in [1e-4, 0.1]");
    return STATUS_OK;
}

static Status read_axis(Sweep *sweep, Entry entry, const char *section, Axes *axes, Error *error) {
    Key key;
    TRY_IN(key_find(entry.key->text, &key, error), error, WHERE(entry.key, section));
    const char *context = arena_format(&sweep->arena, "%s.%s", section, key_info(key)->name);
    const char *where = context ? arena_format(&sweep->arena, WHERE(entry.key, context)) : NULL;
    if (!where)
        return NO_MEMORY(error);
    if (axes_find(axes, key))
        return BAD_NODE(error, entry.key, context, "this key is also at %s", axes_find(axes, key)->where);
    AxisReader reader = {sweep, context, &axes->axes[axes->count++]};
    *reader.axis = (Axis){
        .key = key, .where = where, .from_option = entry.key->line == 0, .draw = draw_kind(entry.value)};
    return (reader.axis->draw ? read_draw : read_items)(&reader, entry.value, error);
}

Status read_axes(Sweep *sweep, const Node *mapping, const char *context, Axes *axes, Error *error) {
    if (mapping->kind != NODE_MAPPING)
        return BAD_NODE(error, mapping, context,
                        "expected `key: value` pairs, such as `weight_decay: [1e-4, 1e-2]`");
    for (int i = 0; i < mapping->count; i++)
        TRY(read_axis(sweep, mapping->entries[i], context, axes, error));
    return STATUS_OK;
}

const Axis *axes_find(const Axes *axes, Key key) {
    for (int i = 0; i < axes->count; i++)
        if (axes->axes[i].key == key)
            return &axes->axes[i];
    return NULL;
}
