#include "common/sweep/read.h"

#include "common/base/encoding.h"
#include "common/base/files.h"
#include "common/job/architecture.h"
#include "common/sweep/parts.h"

#include <string.h>

#define DEFAULT_ARCHITECTURE "256x3"

// An axis that the file leaves out goes first, where it varies slowest.
static Status add_default_axis(Sweep *sweep, Key key, int first, int count, Error *error) {
    Axis axis = {key, ARENA_NEW(&sweep->arena, double, count), count, .where = sweep->grid_where};
    if (!axis.values)
        return NO_MEMORY(error);
    for (int i = 0; i < count; i++)
        axis.values[i] = first + i;
    memmove(sweep->grid.axes + 1, sweep->grid.axes, sizeof axis * sweep->grid.count++);
    sweep->grid.axes[0] = axis;
    return STATUS_OK;
}

static Status read_grid(Sweep *sweep, const Node *grid, Error *error) {
    sweep->grid_where = arena_format(&sweep->arena, WHERE(grid, "grid"));
    if (!sweep->grid_where)
        return NO_MEMORY(error);
    TRY(read_axes(sweep, grid, "grid", &sweep->grid, error));
    if (!axes_find(&sweep->grid, KEY_ARCHITECTURE)) {
        Architecture architecture;
        double position;
        TRY(architecture_parse(DEFAULT_ARCHITECTURE, &architecture, error));
        TRY(find_architecture(sweep, &architecture, &position, error));
        TRY(add_default_axis(sweep, KEY_ARCHITECTURE, (int)position, 1, error));
    }
    if (axes_find(&sweep->grid, KEY_DATASET))
        return STATUS_OK;
    return add_default_axis(sweep, KEY_DATASET, 0, sweep->dataset_count, error);
}

static void drop_overridden(const Axes *grid, Axes *set) {
    int kept = 0;
    for (int i = 0; i < set->count; i++) {
        const Axis *in_grid = axes_find(grid, set->axes[i].key);
        if (!in_grid || !in_grid->from_option)
            set->axes[kept++] = set->axes[i];
    }
    set->count = kept;
}

static Status read_settings(Sweep *sweep, const Node *list, Error *error) {
    int count = node_item_count(list);
    if (count > MAX_LISTED_SETTINGS)
        return BAD_NODE(error, list, "settings", "a sweep lists at most %d", MAX_LISTED_SETTINGS);
    sweep->settings = ARENA_NEW(&sweep->arena, Axes, count);
    if (!sweep->settings)
        return NO_MEMORY(error);
    for (int i = 0; i < count; i++) {
        Axes *axes = &sweep->settings[sweep->setting_count++];
        TRY(read_axes(sweep, node_item(list, i), "settings", axes, error));
        drop_overridden(&sweep->grid, axes);
    }
    return STATUS_OK;
}

static Status read_rule(Sweep *sweep, const Node *node, Rule *rule, Error *error) {
    enum { WHEN, SET, SKIP, COUNT };
    static const char *const keys[COUNT] = {"when", "set", "skip"};
    const Node *values[COUNT];
    TRY(node_read_keys(node, "rules", (TextList){keys, COUNT}, values, error));
    rule->where = arena_format(&sweep->arena, WHERE(node, "rules"));
    if (!rule->where)
        return NO_MEMORY(error);
    if (values[WHEN])
        TRY(read_axes(sweep, values[WHEN], "rules.when", &rule->when, error));
    if (values[SET])
        TRY(read_axes(sweep, values[SET], "rules.set", &rule->set, error));
    if (values[SKIP])
        TRY(node_read_truth(values[SKIP], "rules.skip", &rule->skip, error));
    if (values[SET] ? rule->skip : !values[SKIP])
        return BAD_NODE(error, node, "rules", "beside `when`, a rule has either `set` or `skip: true`");
    drop_overridden(&sweep->grid, &rule->set);
    return STATUS_OK;
}

static Status read_rules(Sweep *sweep, const Node *rules, Error *error) {
    int count = node_item_count(rules);
    if (count > MAX_RULES)
        return BAD_NODE(error, rules, "rules", "a sweep has at most %d rules", MAX_RULES);
    sweep->rules = ARENA_NEW(&sweep->arena, Rule, count);
    if (!sweep->rules)
        return NO_MEMORY(error);
    for (int i = 0; i < count; i++)
        TRY(read_rule(sweep, node_item(rules, i), &sweep->rules[sweep->rule_count++], error));
    return STATUS_OK;
}

static Status read_name(Sweep *sweep, const Node *name, Error *error) {
    if (name && !name->is_null) {
        sweep->name = name->text;
        return check_name(name, "name", error);
    }
    const char *file = path_file_name(sweep->path), *dot = strrchr(file, '.');
    bool has_stem = dot && dot > file + strspn(file, ".");
    sweep->name = arena_copy(&sweep->arena, file, has_stem ? (size_t)(dot - file) : strlen(file));
    return sweep->name ? STATUS_OK : NO_MEMORY(error);
}

static Status read_sections(Sweep *sweep, const Node *root, Error *error) {
    enum { DATASETS, GRID, NAME, RULES, SEARCH, SETTINGS, SLURM, COUNT };
    static const char *const keys[COUNT] = {"datasets", "grid",     "name", "rules",
                                            "search",   "settings", "slurm"};
    const Node *values[COUNT];
    TRY(node_read_keys(root, "top level", (TextList){keys, COUNT}, values, error));
    for (int i = DATASETS; i <= GRID; i++)
        if (!values[i])
            return BAD_NODE(error, root, "top level", "a sweep file needs a `%s` section", keys[i]);
    TRY(read_name(sweep, values[NAME], error));
    TRY(read_datasets(sweep, values[DATASETS], error));
    TRY(read_grid(sweep, values[GRID], error));
    if (values[SETTINGS] && !values[SETTINGS]->is_null)
        TRY(read_settings(sweep, values[SETTINGS], error));
    if (values[RULES] && !values[RULES]->is_null)
        TRY(read_rules(sweep, values[RULES], error));
    TRY(read_search(sweep, values[SEARCH], error));
    return values[SLURM] && !values[SLURM]->is_null ? read_slurm(sweep, values[SLURM], error) : STATUS_OK;
}

Status sweep_parse(const char *path, Reader text, TextList overrides, Sweep *sweep, Error *error) {
    *sweep = (Sweep){.path = path, .overrides = overrides, .slurm.launcher = "srun"};
    text.bytes = sweep->text = arena_copy(&sweep->arena, text.bytes, text.size);
    if (!sweep->text)
        return NO_MEMORY(error);
    const Node *root;
    TRY(tree_parse(path, true, text, &sweep->arena, &root, error));
    if (root->kind != NODE_MAPPING)
        return BAD_INPUT(
            error, "%s:%d: this is not a sweep file, which is YAML with `datasets:` and `grid:` sections",
            path, root->line);
    for (int i = 0; i < overrides.count; i++)
        TRY(apply_override(overrides.items[i], &sweep->arena, &root, error));
    return read_sections(sweep, root, error);
}

// Text pasted from a web page has no-break spaces where YAML needs plain ones. Those inside a word stay.
static void mend_spaces(Buffer *text) {
    size_t kept = 0;
    for (size_t at = 0; at < text->size; at++, kept++) {
        bool no_break = strncmp(text->bytes + at, "\xc2\xa0", 2) == 0;
        text->bytes[kept] = text->bytes[at];
        if (no_break && (kept == 0 || strchr(" \n:,-", text->bytes[kept - 1]))) {
            text->bytes[kept] = ' ';
            at++;
        }
    }
    buffer_truncate(text, kept);
}

static Status read_text_file(const char *path, Buffer *text, Error *error) {
    Buffer bytes = {0};
    DecodedText decoded = {0};
    Status status =
        file_read(path, MAX_SWEEP_BYTES, &bytes, error) == STATUS_OK ? STATUS_OK : STATUS_BAD_INPUT;
    Reader content = {buffer_text(&bytes), bytes.size, false};
    if (status == STATUS_OK && !looks_like_text(content))
        status =
            BAD_INPUT(error, "%s is not text; give a sweep file, which is YAML, or an output folder", path);
    if (status == STATUS_OK && (status = decode_text(content, NULL, &decoded, error)) != STATUS_OK)
        error_add_context(error, "%s", path);
    if (status == STATUS_OK)
        buffer_put(text, decoded.text.bytes, decoded.text.size);
    buffer_free(&decoded.storage);
    buffer_free(&bytes);
    return text->failed ? NO_MEMORY(error) : status;
}

Status sweep_read(const char *path, TextList overrides, Sweep *sweep, Error *error) {
    *sweep = (Sweep){0};
    Buffer text = {0};
    Status status = read_text_file(path, &text, error);
    if (status == STATUS_OK) {
        mend_spaces(&text);
        status = sweep_parse(path, buffer_reader(&text), overrides, sweep, error);
    }
    buffer_free(&text);
    return status;
}

void sweep_free(Sweep *sweep) {
    arena_free(&sweep->arena);
    *sweep = (Sweep){0};
}
