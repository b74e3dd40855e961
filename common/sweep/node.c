// Reading values out of a parsed tree.
#include "common/sweep/tree.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

Hint node_place(const Node *node) {
    Hint place;
    snprintf(place.text, sizeof place.text, node->line ? "%.300s:%d" : "%.300s", node->source, node->line);
    return place;
}

Status node_append(Node *node, Entry entry, Arena *arena, Error *error) {
    node->entries = arena_grow(arena, node->entries, (size_t)node->count, sizeof entry);
    if (!node->entries)
        return NO_MEMORY(error);
    node->entries[node->count++] = entry;
    return STATUS_OK;
}

const Entry *node_find(const Node *mapping, const char *key) {
    for (int i = 0; mapping->kind == NODE_MAPPING && i < mapping->count; i++)
        if (strcmp(mapping->entries[i].key->text, key) == 0)
            return &mapping->entries[i];
    return NULL;
}

Status node_read_keys(const Node *mapping, const char *context, TextList keys, const Node **values,
                      Error *error) {
    if (mapping->kind != NODE_MAPPING)
        return BAD_NODE(error, mapping, context, "expected lines of `key: value`, such as `%s: ...`",
                        keys.items[0]);
    for (int i = 0; i < keys.count; i++)
        values[i] = NULL;
    for (int i = 0; i < mapping->count; i++) {
        const Node *key = mapping->entries[i].key;
        int found = text_find_any_case(keys, key->text);
        if (found < 0 && strncmp(key->text, "x-", 2) == 0)
            continue;
        if (found < 0)
            return BAD_NODE(error, key, context, "unknown key '%s'; %s", key->text,
                            suggest(keys, key->text).text);
        if (values[found])
            return BAD_NODE(error, key, context, "'%s' is also at %s; keep one", key->text,
                            node_place(values[found]).text);
        values[found] = mapping->entries[i].value;
    }
    return STATUS_OK;
}

Status node_expect_scalar(const Node *node, const char *context, Error *error) {
    if (node->kind != NODE_SCALAR)
        return BAD_NODE(error, node, context, "expected a single value, not a %s",
                        node->kind == NODE_LIST ? "list" : "mapping");
    return node->is_null ? BAD_NODE(error, node, context, "it has no value; give one, or take the key out")
                         : STATUS_OK;
}

Status node_read_texts(const Node *node, const char *context, Arena *arena, TextList *texts, Error *error) {
    int count = node_item_count(node);
    const char **items = ARENA_NEW(arena, const char *, count);
    if (!items)
        return NO_MEMORY(error);
    if (count == 0)
        return BAD_NODE(error, node, context, "the list is empty; give a value, or take the key out");
    for (int i = 0; i < count; i++) {
        TRY(node_expect_scalar(node_item(node, i), context, error));
        items[i] = node_item(node, i)->text;
    }
    *texts = (TextList){items, count};
    return STATUS_OK;
}

Status node_read_whole(const Node *node, const char *context, double least, double most, int64_t *value,
                       Error *error) {
    TRY(node_expect_scalar(node, context, error));
    double number;
    if (!parse_number(node->text, &number) || number != floor(number) || number < least || number > most)
        return BAD_NODE(error, node, context, "it must be a whole number from %.0f to %.0f, not '%s'", least,
                        most, node->text);
    *value = (int64_t)number;
    return STATUS_OK;
}

Status node_read_truth(const Node *node, const char *context, bool *value, Error *error) {
    TRY(node_expect_scalar(node, context, error));
    return parse_truth(node->text, value)
               ? STATUS_OK
               : BAD_NODE(error, node, context, "expected true or false, not '%s'", node->text);
}
