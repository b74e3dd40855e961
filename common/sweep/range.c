#include "common/sweep/parts.h"

#include "common/base/macros.h"

#include <math.h>

typedef enum { LOGSPACE, GEOMSPACE, LINSPACE, ARANGE, RANGE_KIND_COUNT } RangeKind;

// The draws come last, for the suggestion only.
static const char *const RANGE_NAMES[] = {"logspace", "geomspace",  "linspace", "arange",
                                          "uniform",  "loguniform", "choice"};

typedef struct {
    RangeKind kind;
    double start, stop, step, count;
} Range;

static Status read_arguments(const Node *list, const char *context, Range *range, Error *error) {
    double numbers[3];
    int given = node_item_count(list);
    if (range->kind == ARANGE ? given < 1 || given > 3 : given != 3)
        return BAD_NODE(error, list, context, "%s takes %s", RANGE_NAMES[range->kind],
                        range->kind == ARANGE ? "[stop], [start, stop] or [start, stop, step]"
                                              : "[start, stop, count]");
    for (int i = 0; i < given; i++)
        if (!parse_number(node_item(list, i)->text, &numbers[i]))
            return BAD_NODE(error, node_item(list, i), context, "'%s' is not a number",
                            node_item(list, i)->text);
    range->start = given > 1 ? numbers[0] : 0;
    range->stop = numbers[given > 1];
    range->step = given == 3 ? numbers[2] : 1;
    range->count = range->kind == ARANGE ? ceil((range->stop - range->start) / range->step) : range->step;
    return STATUS_OK;
}

static double range_value(const Range *range, int index) {
    if (range->kind == ARANGE)
        return range->start + index * range->step;
    double along = range->count > 1 ? index / (range->count - 1) : 0;
    if (range->kind == GEOMSPACE)
        return range->start * pow(range->stop / range->start, along);
    double value = range->start * (1 - along) + range->stop * along;
    return range->kind == LOGSPACE ? pow(10, value) : value;
}

// As in NumPy, rounding can let the stop in. It stays in, so that such a sweep keeps its jobs.
static bool includes_its_stop(const Range *range) {
    return range->kind == ARANGE && range->count > 1 &&
           fabs(range_value(range, (int)range->count - 1) - range->stop) < 1e-6 * fabs(range->step);
}

Status read_range(const Node *node, const char *context, Arena *arena, double **numbers, int *count,
                  Error *error) {
    TextList names = {RANGE_NAMES, RANGE_KIND_COUNT};
    if (node->count != 1)
        return BAD_NODE(error, node, context, "a range has one key, as in {logspace: [-5, -1, 9]}");
    const char *name = node->entries[0].key->text;
    int kind = text_find_any_case(names, name);
    if (kind < 0)
        return BAD_NODE(error, node, context, "unknown range '%s'; %s", name,
                        suggest((TextList){RANGE_NAMES, COUNT_OF(RANGE_NAMES)}, name).text);
    Range range = {.kind = (RangeKind)kind};
    TRY(read_arguments(node->entries[0].value, context, &range, error));
    if (!(range.count >= 1 && range.count <= MAX_JOBS) || range.count != floor(range.count))
        return BAD_NODE(error, node, context, "this %s has %g values; it needs a whole number from 1 to %d",
                        name, range.count, MAX_JOBS);
    if (range.kind == GEOMSPACE && !(range.start > 0 && range.stop > 0))
        return BAD_NODE(error, node, context, "geomspace needs ends above 0; for exponents, use logspace");
    *count = (int)range.count;
    if (includes_its_stop(&range))
        tell_user("warning: %s: %s: by rounding, as in NumPy, this arange includes its stop; "
                  "{linspace: [%.12g, %.12g, %d]} leaves it out, and {linspace: [%.12g, %.12g, %d]} keeps it",
                  node_place(node).text, context, range.start, range.stop - range.step, *count - 1,
                  range.start, range.stop, *count);
    *numbers = ARENA_NEW(arena, double, *count);
    if (!*numbers)
        return NO_MEMORY(error);
    for (int i = 0; i < *count; i++)
        (*numbers)[i] = range_value(&range, i);
    return STATUS_OK;
}
