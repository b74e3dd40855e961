// The rows of `path` are put in order, with each group's rows together. Training takes the first of them, and
// testing the last, or those of `test_path`.
#include "common/data/split/split.h"

#include "common/data/remarks.h"
#include "common/network/random.h"

enum { ROWS_FOR_A_MEAN = 30 };

typedef struct {
    Gathering *gathering;
    Groups groups;
    int *order; // the rows of `path`
} Splitter;

static Status order_rows(Splitter *splitter, Error *error) {
    Gathering *gathering = splitter->gathering;
    const int *leaders = splitter->groups.leaders;
    int rows = gathering->own_rows, group_count = 0;
    int *order = splitter->order = ARENA_NEW(&gathering->scratch, int, rows);
    int *firsts = ARENA_NEW(&gathering->scratch, int, leaders ? rows : 0);
    int *places = ARENA_NEW(&gathering->scratch, int, leaders ? rows : 0); // first sizes, then next places
    if (!order || !firsts || !places)
        return NO_MEMORY(error);
    for (int row = 0; leaders && row < rows; row++)
        if (places[leaders[row]]++ == 0)
            firsts[group_count++] = row;

    int64_t seed = gathering->spec->shuffle_seed;
    bool shuffles = seed != NOT_GIVEN && !splitter->groups.keeps_order;
    int count = leaders ? group_count : rows;
    RowOrder shuffled = row_order(random_key((uint64_t)seed, RANDOM_DATASET_ORDER, 0), (uint32_t)count);
    for (int i = 0; i < count; i++)
        order[i] = shuffles ? (int)row_order_at(&shuffled, (uint32_t)i) : i;
    for (int i = 0, place = 0; i < group_count; i++) {
        int leader = firsts[order[i]], size = places[leader];
        places[leader] = place;
        place += size;
    }
    for (int row = 0; leaders && row < rows; row++)
        order[places[leaders[row]]++] = row;
    return STATUS_OK;
}

static bool is_in_one_group(const Splitter *splitter, int place, int other) {
    const int *leaders = splitter->groups.leaders;
    return leaders && leaders[splitter->order[place]] == leaders[splitter->order[other]];
}

static Status check_fits(const DatasetSpec *spec, DatasetKey key, const char *path, int64_t wanted,
                         int64_t rows, Error *error) {
    if (wanted <= rows)
        return STATUS_OK;
    return BAD_INPUT(error, "%s: %s has only %s, not %s; lower the count, or leave it out", spec->where[key],
                     path, format_count((double)rows, "usable row").text,
                     format_count((double)wanted, "").text);
}

// A group that would lie on both sides goes to the one that has more of it, unless the other needs it.
static Status part_between_groups(const Splitter *splitter, int *counts, Error *error) {
    const DatasetSpec *spec = splitter->gathering->spec;
    int rows = splitter->gathering->own_rows, start = counts[SPLIT_TRAIN] - 1,
        end = rows - counts[SPLIT_TEST];
    if (counts[SPLIT_TEST] == 0 || !is_in_one_group(splitter, start, end))
        return STATUS_OK;
    while (start > 0 && is_in_one_group(splitter, start, start - 1))
        start--;
    while (end < rows && is_in_one_group(splitter, start, end))
        end++;
    if (start == 0 && end == rows)
        return BAD_INPUT(error, "%s: all rows of %s are in one group, so none is left for the test",
                         spec->where[DATASET_GROUP], spec->path);
    bool trains = counts[SPLIT_TRAIN] - start >= end - (rows - counts[SPLIT_TEST]);
    if (start == 0 || (trains && end < rows)) {
        bool are_adjacent = counts[SPLIT_TRAIN] + counts[SPLIT_TEST] == rows;
        counts[SPLIT_TEST] = rows - end;
        counts[SPLIT_TRAIN] = are_adjacent ? end : counts[SPLIT_TRAIN];
    } else {
        counts[SPLIT_TRAIN] = start;
        counts[SPLIT_TEST] = rows - start;
    }
    return STATUS_OK;
}

static Status split_one_file(const Splitter *splitter, Splitting *splitting, Error *error) {
    const DatasetSpec *spec = splitter->gathering->spec;
    int64_t rows = splitter->gathering->own_rows, train = spec->train_rows;
    double share = spec->test_share;
    if (spec->tests_automatically)
        share = splitter->groups.are_few ? 0.2 : 0.1;
    int64_t test = share > 0 ? lround(share * (double)rows) : spec->test_rows;
    TRY(check_fits(spec, DATASET_TRAIN_ROWS, spec->path, train, rows, error));
    TRY(check_fits(spec, DATASET_TEST_ROWS, spec->path, test, rows, error));
    if (test == NOT_GIVEN)
        test = train == NOT_GIVEN ? rows / 5 : rows - train;
    if (train == NOT_GIVEN)
        train = rows - test;
    if (train == 0)
        return BAD_INPUT(error, "%s: testing takes all %s of %s and leaves none to train on; lower the count",
                         spec->where[DATASET_TEST_ROWS], format_count((double)rows, "row").text, spec->path);
    if (train + test > rows)
        return BAD_INPUT(error, "%s: %s has %s, so the first %s and the last %s overlap; at most %s are left",
                         spec->where[DATASET_TEST_ROWS], spec->path, format_count((double)rows, "row").text,
                         format_count((double)train, "").text, format_count((double)test, "").text,
                         format_count((double)(rows - train), "").text);
    *splitting = (Splitting){.counts = {(int)train, (int)test}};
    TRY(part_between_groups(splitter, splitting->counts, error));
    splitting->rows[SPLIT_TRAIN] = splitter->order;
    splitting->rows[SPLIT_TEST] = splitter->order + rows - splitting->counts[SPLIT_TEST];
    return STATUS_OK;
}

// Leaves out the test rows whose group is trained on. If that is all of them, the user means to test on
// those.
static Status list_test_rows(const Splitter *splitter, Splitting *splitting, Error *error) {
    Gathering *gathering = splitter->gathering;
    const int *leaders = splitter->groups.leaders;
    int wanted = splitting->counts[SPLIT_TEST], count = 0,
        *rows = ARENA_NEW(&gathering->scratch, int, wanted);
    bool *is_trained = ARENA_NEW(&gathering->scratch, bool, gathering->rows);
    if (!rows || !is_trained)
        return NO_MEMORY(error);
    for (int i = 0; leaders && i < splitting->counts[SPLIT_TRAIN]; i++)
        is_trained[leaders[splitter->order[i]]] = true;
    for (int row = gathering->own_rows; row < gathering->own_rows + wanted; row++)
        if (!leaders || !is_trained[leaders[row]])
            rows[count++] = row;
    const DatasetSpec *spec = gathering->spec;
    if (count == 0 && wanted > 0 && spec->group)
        return BAD_INPUT(error,
                         "%s: every group of %s is trained on too; test on other groups, or take `group` out",
                         spec->where[DATASET_TEST_PATH], spec->test_path);
    if (count == 0 && wanted > 0)
        add_remark(
            gathering,
            "every test row repeats a training row's inputs, so the test error is not that of new rows");
    else if (count < wanted)
        add_remark(gathering, "left out %s for %s a training row",
                   format_count(wanted - count, "test row").text,
                   spec->group ? "sharing a group with" : "repeating");
    for (int i = 0; count == 0 && i < wanted; i++)
        rows[i] = gathering->own_rows + i;
    splitting->rows[SPLIT_TEST] = rows;
    splitting->counts[SPLIT_TEST] = count > 0 ? count : wanted;
    return STATUS_OK;
}

// The test file is never shuffled, so that the seed changes only what is trained on.
static Status split_two_files(const Splitter *splitter, Splitting *splitting, Error *error) {
    const DatasetSpec *spec = splitter->gathering->spec;
    int train_pool = splitter->gathering->own_rows, test_pool = splitter->gathering->rows - train_pool;
    int64_t train = spec->train_rows == NOT_GIVEN ? train_pool : spec->train_rows;
    int64_t test = spec->test_rows == NOT_GIVEN ? test_pool : spec->test_rows;
    if (spec->test_share > 0 || spec->tests_automatically)
        return BAD_INPUT(error, "%s: beside a file of test rows, give a number of rows, not a share",
                         spec->where[DATASET_TEST_ROWS]);
    TRY(check_fits(spec, DATASET_TRAIN_ROWS, spec->path, train, train_pool, error));
    TRY(check_fits(spec, DATASET_TEST_ROWS, spec->test_path, test, test_pool, error));
    if (test > 0 && strcmp(path_absolute(spec->path).text, path_absolute(spec->test_path).text) == 0)
        return BAD_INPUT(error, "%s: %s is the training data too, so the sets overlap; leave test_path out",
                         spec->where[DATASET_TEST_PATH], spec->test_path);
    *splitting = (Splitting){.rows = {splitter->order}, .counts = {(int)train, (int)test}};
    return list_test_rows(splitter, splitting, error);
}

static Status list_cuts(const Splitter *splitter, Splitting *splitting, Error *error) {
    Gathering *gathering = splitter->gathering;
    int rows = splitting->counts[SPLIT_TRAIN], all = 0;
    for (int place = 1; splitter->groups.leaders && place < rows; place++)
        all += !is_in_one_group(splitter, place - 1, place);
    if (!splitter->groups.leaders || all == rows - 1)
        return STATUS_OK;
    if (all == 0 && gathering->spec->group)
        return BAD_INPUT(error,
                         "%s: the training rows of %s are all in one group, and validation needs another",
                         gathering->spec->where[DATASET_GROUP], gathering->spec->path);
    int *cuts = ARENA_NEW(gathering->arena, int, MIN(all, MAX_CUTS));
    if (!cuts)
        return NO_MEMORY(error);
    splitting->cuts = cuts;
    for (int place = 1, seen = 0, every = all / MAX_CUTS + 1; place < rows; place++)
        if (!is_in_one_group(splitter, place - 1, place) && ++seen % every == 0)
            cuts[splitting->cut_count++] = place;
    return STATUS_OK;
}

typedef struct {
    double count, mean, squares;
} Moments;

static Moments moments_of(const Gathering *gathering, const Splitting *splitting, Split split, int column) {
    Moments moments = {0};
    int step = splitting->counts[split] / 10000 + 1;
    for (int i = 0; i < splitting->counts[split]; i += step) {
        double value = gathered_row(gathering, splitting->rows[split][i])[column], before = moments.mean;
        if (isnan(value))
            continue;
        moments.mean += (value - before) / ++moments.count;
        moments.squares += (value - before) * (value - moments.mean);
    }
    return moments;
}

// A sweep file takes the last rows for the test unless it says otherwise, as the paper does.
static void remark_on_unlike_ends(Gathering *gathering, const Splitting *splitting) {
    for (int column = gathering->input_count; column < gathering->input_count + gathering->target_count;
         column++) {
        Moments train = moments_of(gathering, splitting, SPLIT_TRAIN, column);
        Moments test = moments_of(gathering, splitting, SPLIT_TEST, column);
        if (test.count >= ROWS_FOR_A_MEAN && train.squares > 0 &&
            fabs(test.mean - train.mean) > sqrt(train.squares / train.count) * (0.3 + 3 / sqrt(test.count))) {
            add_remark(
                gathering,
                "'%s' has mean %.3g in the training rows and %.3g in the test rows; if the file is only "
                "sorted, give `shuffle_rows: auto`",
                gathering->columns[column].name, train.mean, test.mean);
            return;
        }
    }
}

Status split_rows(Gathering *gathering, Splitting *splitting, Error *error) {
    const DatasetSpec *spec = gathering->spec;
    Splitter splitter = {.gathering = gathering};
    TRY(find_groups(gathering, &splitter.groups, error));
    TRY(order_rows(&splitter, error));
    TRY(spec->test_path ? split_two_files(&splitter, splitting, error)
                        : split_one_file(&splitter, splitting, error));
    if (spec->shuffle_seed == NOT_GIVEN && !spec->test_path)
        remark_on_unlike_ends(gathering, splitting);
    return list_cuts(&splitter, splitting, error);
}
