#include "common/data/episodes.h"

// Arrays that are true at the last step of an episode.
static const char *const END_FLAGS[] = {"terminals", "timeouts", "terminations", "truncations", "dones"};

bool source_has_episodes(const Source *source) {
    for (int i = 0; i < COUNT_OF(END_FLAGS) && !source->is_table; i++)
        if (text_find(source->names, END_FLAGS[i]) >= 0)
            return true;
    return source->episode_count > 0;
}

static Status mark_ends(Source *source, int array, int rows, bool *ends, Error *error) {
    ArrayShape shape;
    TRY(source_measure(source, array, &shape, error));
    if (shape.rows != rows || shape.columns != 1 || shape.image.height)
        return BAD_INPUT(error, "'%s' should mark the ends of episodes, but has not one value for each row",
                         source->names.items[array]);
    double *flags = ARENA_NEW(&source->arena, double, rows);
    if (!flags)
        return NO_MEMORY(error);
    ReadRequest request = {.array = array, .columns = (int[]){0}, .count = 1, .values = flags, .stride = 1};
    TRY(source->format->read(source, &request, error));
    for (int row = 0; row < rows; row++)
        ends[row] |= flags[row] > 0;
    return STATUS_OK;
}

Status episodes_read(Source *source, int rows, int first_row, double *values, size_t stride, Error *error) {
    bool *ends = ARENA_NEW(&source->arena, bool, rows);
    if (!ends)
        return NO_MEMORY(error);
    for (int i = 0; i < source->episode_count; i++)
        if (source->episode_ends[i] > 0 && source->episode_ends[i] <= rows)
            ends[source->episode_ends[i] - 1] = true;
    for (int i = 0; i < COUNT_OF(END_FLAGS) && source->episode_count == 0; i++) {
        int array = text_find(source->names, END_FLAGS[i]);
        if (array >= 0)
            TRY(mark_ends(source, array, rows, ends, error));
    }
    for (int row = 0, start = 0; row < rows; row++) {
        values[row * stride] = first_row + start;
        if (ends[row])
            start = row + 1;
    }
    return STATUS_OK;
}
