// A YAML document as a tree whose scalars are all text: their types come from their keys, later.
// Anchors and merge keys are resolved, and a repeated key is an error.
#ifndef UFM_SWEEP_TREE_H
#define UFM_SWEEP_TREE_H

#include "common/base/buffer.h"
#include "common/base/text.h"

enum { MAX_NESTING = 32, MAX_ALIASES = 10000, MAX_MAPPING_KEYS = 10000, MAX_NODES = 2000000 };

typedef enum { NODE_SCALAR, NODE_LIST, NODE_MAPPING } NodeKind;

typedef struct Node Node;

typedef struct {
    const Node *key, *value; // a list's items have no key
} Entry;

struct Node {
    NodeKind kind;
    const char *source; // the file, or the option that gave it
    int line;           // zero in an option
    const char *text;   // of a scalar; "" otherwise
    bool is_null;       // nothing, ~ or null, without quotes
    Entry *entries;
    int count;
};

// An empty document is a null scalar.
Status tree_parse(const char *source, bool has_lines, Reader text, Arena *arena, const Node **root,
                  Error *error);

// Adds an entry at the end.
Status node_append(Node *node, Entry entry, Arena *arena, Error *error);

// The entry with this key in a mapping, or NULL.
const Entry *node_find(const Node *mapping, const char *key);

// Sorts a mapping's values into `values`, by the position of their key in `keys`; absent ones are NULL.
// Any other key is an error, unless it starts with "x-", which marks a place for anchors.
Status node_read_keys(const Node *mapping, const char *context, TextList keys, const Node **values,
                      Error *error);

// "sweep.yaml:12", or the option.
Hint node_place(const Node *node);

// "sweep.yaml:12: grid.seed", to go before a message.
#define WHERE(node, context) "%s: %s", node_place(node).text, context
#define BAD_NODE(error, node, context, ...)                                                                  \
    (error_write(error, __VA_ARGS__), error_add_context(error, WHERE(node, context)), STATUS_BAD_INPUT)

// Refuses anything but a scalar that has a value.
Status node_expect_scalar(const Node *node, const char *context, Error *error);

// A list's items, or else the node itself as the only one.
static inline int node_item_count(const Node *node) {
    return node->kind == NODE_LIST ? node->count : 1;
}

static inline const Node *node_item(const Node *node, int index) {
    return node->kind == NODE_LIST ? node->entries[index].value : node;
}

// One scalar or a list of them.
Status node_read_texts(const Node *node, const char *context, Arena *arena, TextList *texts, Error *error);
Status node_read_whole(const Node *node, const char *context, double least, double most, int64_t *value,
                       Error *error);
Status node_read_truth(const Node *node, const char *context, bool *value, Error *error);

#endif
