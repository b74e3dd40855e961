#include "common/data/split/split.h"

#include "common/data/remarks.h"

// Fewer episodes than this make folds too uneven, and are cut into stretches instead.
enum { FEWEST_EPISODES = 10, FEW_GROUPS = 50 };

// A stretch is this many times as long as the targets take to drift apart, so that its ends hardly count.
enum { STRETCH_FACTOR = 10, FEWEST_STRETCHES = 25, MOST_STRETCHES = 50 };

#define ASK_FOR_ROWS "; --shuffle-rows 0 asks for the error between rows"

static Status new_leaders(Gathering *gathering, int **leaders, Error *error) {
    *leaders = ARENA_NEW(&gathering->scratch, int, gathering->rows);
    for (int row = 0; *leaders && row < gathering->rows; row++)
        (*leaders)[row] = row;
    return *leaders ? STATUS_OK : NO_MEMORY(error);
}

static Status group_by_column(Gathering *gathering, Groups *groups, Error *error) {
    int *leaders, count = 0;
    TRY(new_leaders(gathering, &leaders, error));
    Map first_rows = {0};
    Status status = STATUS_OK;
    for (int row = 0; row < gathering->rows && status == STATUS_OK; row++) {
        uint64_t key = value_key(gathered_row(gathering, row)[gathering->group_column]);
        if (map_get(&first_rows, key) == MAP_ABSENT)
            status = map_put(&first_rows, key, row, error);
        leaders[row] = map_get(&first_rows, key);
        count += leaders[row] == row && row < gathering->own_rows;
    }
    map_free(&first_rows);
    if (gathering->spec->group) {
        groups->leaders = leaders;
    } else if (count >= FEWEST_EPISODES && count <= gathering->own_rows / 2) {
        groups->leaders = leaders;
        add_remark(gathering, "folds and test are whole episodes" ASK_FOR_ROWS);
    }
    groups->are_few = groups->leaders && count < FEW_GROUPS;
    return status;
}

// Stretches from all over the file make each fold like the others. Where too few fit, each fold is one.
static Status group_by_drift(Gathering *gathering, Groups *groups, Error *error) {
    int length = drift_length(gathering), rows = gathering->own_rows;
    if (length == 0)
        return STATUS_OK;
    add_remark(gathering, "the rows drift, so folds and test are whole stretches" ASK_FOR_ROWS);
    int count = MIN(rows / length / STRETCH_FACTOR, MOST_STRETCHES);
    groups->keeps_order = groups->are_few = count < FEWEST_STRETCHES;
    if (groups->keeps_order)
        return STATUS_OK;
    TRY(new_leaders(gathering, &groups->leaders, error));
    for (int64_t row = 1; row < rows; row++)
        if (row * count / rows == (row - 1) * count / rows)
            groups->leaders[row] = groups->leaders[row - 1];
    return STATUS_OK;
}

static int find_leader(int *leaders, int row) {
    while (leaders[row] != row)
        row = leaders[row] = leaders[leaders[row]];
    return row;
}

// Joins the groups that share a row. A row that is in most of them, such as a robot's pose at rest, would
// leave too few to split, so no group grows past a tenth of the rows.
static Status join_by_copies(Gathering *gathering, const int *originals, int *leaders, Error *error) {
    int *sizes = ARENA_NEW(&gathering->scratch, int, gathering->rows);
    if (!sizes)
        return NO_MEMORY(error);
    for (int row = 0; row < gathering->rows; row++)
        sizes[leaders[row]]++;
    for (int row = 0; row < gathering->rows; row++) {
        int mine = find_leader(leaders, row), other = find_leader(leaders, originals[row]);
        if (mine == other || sizes[mine] + sizes[other] > gathering->rows / 10)
            continue;
        leaders[MAX(mine, other)] = MIN(mine, other);
        sizes[MIN(mine, other)] += sizes[MAX(mine, other)];
    }
    for (int row = 0; row < gathering->rows; row++)
        leaders[row] = find_leader(leaders, row);
    return STATUS_OK;
}

Status find_groups(Gathering *gathering, Groups *groups, Error *error) {
    *groups = (Groups){0};
    if (gathering->group_column != NO_COLUMN)
        TRY(group_by_column(gathering, groups, error));
    if (!groups->leaders && gathering->spec->shuffles_automatically)
        TRY(group_by_drift(gathering, groups, error));
    int *originals, copies = 0;
    TRY(find_copies(gathering, &originals, error));
    if (!originals)
        return STATUS_OK;
    for (int row = 0; row < gathering->own_rows; row++)
        copies += originals[row] != row;
    if (copies > 0)
        add_remark(gathering,
                   "the inputs of %s repeat an earlier row; copies stay on one side of every split",
                   format_count(copies, "row").text);
    if (groups->leaders)
        return join_by_copies(gathering, originals, groups->leaders, error);
    groups->leaders = originals;
    return STATUS_OK;
}
