// A word of `inputs` or `targets` is tried as a name, as column numbers and as a pattern, in that order, so
// that a column called "3" or "force [N]" can always be named. Names and patterns that match nothing exactly
// are tried again loosely, where "Heating Load" equals "heating_load".
#include "common/data/columns.h"

#include "common/base/macros.h"
#include "common/base/map.h"
#include "common/data/episodes.h"
#include "common/network/limits.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

// Names, and their places in the order of the names, so that choosing all of a wide table stays quick.
typedef struct {
    TextList names;
    int *sorted;
} NameIndex;

typedef struct {
    Source *source;
    NameIndex exact, loose;
    Map taken;          // from a column to the key that chose it
    Map places;         // and to its place in the choice
    ArrayShape *shapes; // of each array; without columns until it is measured
    Error *error;
} Chooser;

typedef struct {
    int array, column;
} Pick;

typedef struct {
    DatasetKey key;
    int limit, count;
    int matches; // also counts the columns that were passed over
    Pick *items;
} Picks;

static const char *loosened(const char *name, Arena *arena) {
    char *loose = arena_copy(arena, name, strlen(name));
    for (char *c = loose; c && *c; c++)
        *c = (char)(*c == ' ' ? '_' : tolower((unsigned char)*c));
    return loose;
}

static int compare_places(const void *a, const void *b, void *names) {
    int first = *(const int *)a, second = *(const int *)b;
    int order = strcmp(((const char **)names)[first], ((const char **)names)[second]);
    return order ? order : first - second;
}

static Status index_names(const Chooser *chooser, TextList names, NameIndex *index) {
    *index = (NameIndex){names, ARENA_NEW(&chooser->source->arena, int, names.count)};
    if (!index->sorted)
        return NO_MEMORY(chooser->error);
    for (int i = 0; i < names.count; i++)
        index->sorted[i] = i;
    qsort_r(index->sorted, (size_t)names.count, sizeof(int), compare_places, (void *)names.items);
    return STATUS_OK;
}

// The place of the name's first bearer, or with `nth` of a later one; or -1.
static int look_up(const NameIndex *index, const char *name, int nth) {
    int low = 0;
    for (int high = index->names.count; low < high;) {
        int middle = low + (high - low) / 2;
        if (strcmp(index->names.items[index->sorted[middle]], name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    low += nth;
    bool found = low < index->names.count && strcmp(index->names.items[index->sorted[low]], name) == 0;
    return found ? index->sorted[low] : -1;
}

static Status index_source(Chooser *chooser) {
    Source *source = chooser->source;
    const char **names = ARENA_NEW(&source->arena, const char *, source->names.count);
    if (!names)
        return NO_MEMORY(chooser->error);
    for (int i = 0; i < source->names.count; i++) {
        names[i] = loosened(source->names.items[i], &source->arena);
        if (!names[i])
            return NO_MEMORY(chooser->error);
    }
    TRY(index_names(chooser, source->names, &chooser->exact));
    return index_names(chooser, (TextList){names, source->names.count}, &chooser->loose);
}

static uint64_t pick_key(Pick pick) {
    return (uint64_t)pick.array << 32 | (uint64_t)pick.column;
}

static const char *pick_name(const Chooser *chooser, Pick pick) {
    Source *source = chooser->source;
    if (source->is_table)
        return source->names.items[pick.column];
    if (chooser->shapes[pick.array].is_vector)
        return source->names.items[pick.array];
    return arena_format(&source->arena, "%s[%d]", source->names.items[pick.array], pick.column);
}

static Status refuse_repeat(const Chooser *chooser, Pick pick, int earlier, DatasetKey key) {
    const char *name = pick_name(chooser, pick);
    if (!name)
        return NO_MEMORY(chooser->error);
    bool is_in_both = earlier == DATASET_TARGETS && key == DATASET_INPUTS;
    return BAD_INPUT(chooser->error, "column '%s' is %s; leave one out", name,
                     is_in_both ? "both an input and a target" : "chosen twice");
}

static Status add(Chooser *chooser, Picks *picks, Pick pick) {
    int earlier = map_get(&chooser->taken, pick_key(pick));
    // These say something of columns that other keys choose.
    bool only_marks = picks->key == DATASET_CATEGORIES || picks->key == DATASET_LOG_TARGETS;
    bool is_set_aside = earlier == DATASET_EXCLUDE || earlier == DATASET_GROUP || earlier == DATASET_WEIGHT;
    picks->matches++;
    if ((picks->key == DATASET_INPUTS && is_set_aside) ||
        (picks->key == DATASET_EXCLUDE && earlier != MAP_ABSENT))
        return STATUS_OK;
    if (earlier != MAP_ABSENT && !only_marks)
        return refuse_repeat(chooser, pick, earlier, picks->key);
    if (picks->count == 1 && picks->limit == 1)
        return BAD_INPUT(chooser->error, "it must be one column, and this is several");
    if (picks->count == picks->limit)
        return BAD_INPUT(chooser->error, "more than the limit of %s are chosen",
                         format_count(picks->limit, picks->key == DATASET_INPUTS ? "input" : "target").text);
    Pick *items = arena_grow(&chooser->source->arena, picks->items, picks->count, sizeof pick);
    if (!items)
        return NO_MEMORY(chooser->error);
    picks->items = items;
    picks->items[picks->count++] = pick;
    return only_marks ? STATUS_OK : map_put(&chooser->taken, pick_key(pick), (int)picks->key, chooser->error);
}

static bool is_numbering(const char *text) {
    return text[strspn(text, "0123456789-:, ")] == '\0' && strpbrk(text, "0123456789:");
}

// Leaves `position` alone if there is no number. A negative one counts from the end.
static void read_position(const char **text, int64_t width, int64_t *position) {
    char *end;
    int64_t value = strtoll(*text, &end, 10);
    if (end != *text)
        *position = value < 0 ? value + width : MIN(value, INT32_MAX);
    *text = end + strspn(end, " ");
}

// `numbers` is a list such as "0,3:6,-1", as in Python.
static Status add_numbered(Chooser *chooser, Picks *picks, int array, const char *numbers) {
    int64_t width = chooser->shapes[array].columns;
    for (const char *at = numbers;; at++) {
        const char *start = at += strspn(at, " ");
        int64_t first = 0;
        read_position(&at, width, &first);
        int64_t end = *at == ':' ? width : first + 1;
        if (*at == ':') {
            at++;
            read_position(&at, width, &end);
        }
        if (at == start || (*at && *at != ','))
            return BAD_INPUT(chooser->error, "'%s' is not a list of column numbers such as 0,2,5:8", numbers);
        if (first < 0 || end > width || first >= end)
            return BAD_INPUT(chooser->error, "there is no column %.*s; the columns are numbered from 0 to %d",
                             (int)(at - start), start, (int)width - 1);
        for (int column = (int)first; column < end; column++)
            TRY(add(chooser, picks, (Pick){array, column}));
        if (!*at)
            return STATUS_OK;
    }
}

static Status measure(Chooser *chooser, int array) {
    if (chooser->shapes[array].columns > 0)
        return STATUS_OK;
    return source_measure(chooser->source, array, &chooser->shapes[array], chooser->error);
}

// `index` is that of one of the source's names: a table's column, or an array.
static Status add_named(Chooser *chooser, Picks *picks, int index, const char *numbers) {
    if (chooser->source->is_table)
        return add(chooser, picks, (Pick){0, index});
    TRY(measure(chooser, index));
    TRY_IN(add_numbered(chooser, picks, index, numbers), chooser->error, "array '%s'",
           chooser->source->names.items[index]);
    return STATUS_OK;
}

static Status refuse_twins(const Chooser *chooser, const char *name, int first, int second) {
    const char *const *names = chooser->source->names.items;
    if (strcmp(names[first], names[second]) != 0)
        return BAD_INPUT(chooser->error, "'%s' could be '%s' or '%s'; write it exactly", name, names[first],
                         names[second]);
    return BAD_INPUT(chooser->error, "columns %d and %d are both named '%s'; rename one, or choose by number",
                     first, second, name);
}

// Sets `index` to -1 if nothing has the name.
static Status find_name(const Chooser *chooser, const char *name, int *index) {
    bool exact = look_up(&chooser->exact, name, 0) >= 0;
    const NameIndex *names = exact ? &chooser->exact : &chooser->loose;
    const char *sought = exact ? name : loosened(name, &chooser->source->arena);
    if (!sought)
        return NO_MEMORY(chooser->error);
    *index = look_up(names, sought, 0);
    int other = look_up(names, sought, 1);
    return other < 0 ? STATUS_OK : refuse_twins(chooser, name, *index, other);
}

static Status add_matches(Chooser *chooser, Picks *picks, const char *pattern, const char *numbers) {
    const char *patterns[] = {pattern, loosened(pattern, &chooser->source->arena)};
    TextList names[] = {chooser->source->names, chooser->loose.names};
    if (!patterns[1])
        return NO_MEMORY(chooser->error);
    int before = picks->matches;
    for (int pass = 0; pass < COUNT_OF(patterns) && picks->matches == before; pass++)
        for (int i = 0; i < names[pass].count; i++)
            if (fnmatch(patterns[pass], names[pass].items[i], 0) == 0)
                TRY(add_named(chooser, picks, i, numbers));
    return STATUS_OK;
}

// Cuts "name[0,10]" in two and returns the numbers; all columns if there are none.
static const char *cut_numbers(char *word) {
    char *open = strrchr(word, '[');
    if (!open || !text_ends_with(open, "]"))
        return ":";
    open[strlen(open) - 1] = '\0';
    *open = '\0';
    return open + 1;
}

// Adds nothing if the word matches nothing.
static Status add_word(Chooser *chooser, Picks *picks, const char *word) {
    Source *source = chooser->source;
    int index;
    TRY(find_name(chooser, word, &index));
    if (index >= 0)
        return add_named(chooser, picks, index, ":");
    if (source->is_table && word[0] == '#') { // the first name, with the comment mark that stood before it
        TRY(find_name(chooser, word + strspn(word, "# "), &index));
        if (index == 0)
            return add_named(chooser, picks, index, ":");
    }
    if (source->is_table)
        return is_numbering(word) ? add_numbered(chooser, picks, 0, word)
                                  : add_matches(chooser, picks, word, NULL);

    char *name = arena_format(&source->arena, "%s", word + (word[0] == '/'));
    if (!name)
        return NO_MEMORY(chooser->error);
    const char *numbers = cut_numbers(name);
    TRY(find_name(chooser, name, &index));
    return index >= 0 ? add_named(chooser, picks, index, numbers)
                      : add_matches(chooser, picks, name, numbers);
}

static Status refuse_word(const Chooser *chooser, const char *word) {
    const Source *source = chooser->source;
    FilePath or_else = source->to_get_names ? path_format("; or %s", source->to_get_names) : (FilePath){""};
    if (source->no_header)
        return BAD_INPUT(chooser->error,
                         "no column is named '%s', since %s; choose by number, from 0 to %d%s", word,
                         source->no_header, source->names.count - 1, or_else.text);
    size_t length = strlen(word);
    for (const char *const *name = source->names.items; name < source->names.items + source->names.count;
         name++)
        if (strncmp(*name, word, length) == 0 && (*name)[length] == ',')
            return BAD_INPUT(chooser->error,
                             "nothing is named '%s'; a comma ends a name in a list, so for '%s' write it as "
                             "[,] in an option, or quote the name in a sweep file",
                             word, *name);
    if (!source->is_table && is_numbering(word))
        return BAD_INPUT(chooser->error, "this file holds named arrays; write a column as NAME[%s], and %s",
                         word, suggest(source->names, "").text);
    return BAD_INPUT(chooser->error, "no %s %s '%s'; %s%s", source->is_table ? "column" : "array",
                     strpbrk(word, "*?") ? "matches" : "is named", word, suggest(source->names, word).text,
                     or_else.text);
}

static Status add_words(Chooser *chooser, Picks *picks, TextList words) {
    for (int i = 0; i < words.count; i++) {
        int before = picks->matches;
        TRY(add_word(chooser, picks, words.items[i]));
        if (picks->matches == before)
            return refuse_word(chooser, words.items[i]);
    }
    return STATUS_OK;
}

static Status choose_targets(Chooser *chooser, Picks *targets, TextList words) {
    static const char *const usual[] = {"actions"};
    if (words.count == 0 && chooser->source->no_header)
        return BAD_INPUT(chooser->error,
                         "say which columns are the targets, by number from 0 to %d, since %s",
                         chooser->source->names.count - 1, chooser->source->no_header);
    if (words.count == 0 && chooser->source->is_table)
        return BAD_INPUT(chooser->error, "say which columns are the targets; %s",
                         suggest(chooser->source->names, "").text);
    return add_words(chooser, targets, words.count ? words : (TextList){usual, 1});
}

// Marks those of the targets that a table has.
static Status rule_out_targets(Chooser *chooser, TextList words) {
    Picks targets = {.key = DATASET_TARGETS, .limit = MAX_COLUMNS};
    for (int i = 0; i < words.count; i++)
        if (add_word(chooser, &targets, words.items[i]) == STATUS_NO_MEMORY)
            return STATUS_NO_MEMORY;
    return STATUS_OK;
}

// CARLA's files call their images `rgb`, and its README `images_center`, so either name finds the other.
static TextList input_arrays(const Source *source, TextList words) {
    static const char *const usual[] = {"observations", "rgb", "images_center"};
    TextList carla = {usual + 1, 2}, candidates = words.count ? carla : (TextList){usual, COUNT_OF(usual)};
    bool misnamed = words.count == 1 && text_find(carla, words.items[0]) >= 0 &&
                    text_find(source->names, words.items[0]) < 0;
    for (int i = 0; i < candidates.count && (words.count == 0 || misnamed); i++)
        if (text_find_any_case(source->names, candidates.items[i]) >= 0)
            return (TextList){candidates.items + i, 1};
    return words.count ? words : (TextList){usual, 1};
}

// Row names are no input. But where targets go by number, column 0 is counted like any other.
static int first_default_input(const Source *source, TextList targets) {
    for (int i = 0; i < targets.count; i++)
        if (source->has_row_names && !is_numbering(targets.items[i]))
            return 1;
    return 0;
}

static Status choose_inputs(Chooser *chooser, Picks *inputs, const DatasetSpec *spec) {
    TextList words = spec->inputs;
    if (!chooser->source->is_table)
        return add_words(chooser, inputs, input_arrays(chooser->source, words));
    if (words.count > 0)
        return add_words(chooser, inputs, words);
    Pick pick = {0, first_default_input(chooser->source, spec->targets)};
    for (; pick.column < chooser->source->names.count; pick.column++)
        if (map_get(&chooser->taken, pick_key(pick)) == MAP_ABSENT)
            TRY(add(chooser, inputs, pick));
    return STATUS_OK;
}

// A model finds its inputs in new data by their names. Whoever chose by number can do so again.
static Status check_inputs(const Chooser *chooser, const Picks *inputs, const DatasetSpec *spec) {
    if (inputs->count == 0)
        return BAD_INPUT(chooser->error, "every column is a target%s, which leaves none as an input",
                         spec->exclude.count || spec->group || spec->weight ? " or is set aside" : "");
    bool by_number = spec->inputs.count > 0 && is_numbering(spec->inputs.items[0]);
    for (int i = 0; i < inputs->count && chooser->source->is_table && !by_number; i++) {
        const char *name = pick_name(chooser, inputs->items[i]);
        int second = look_up(&chooser->exact, name, 1);
        if (second >= 0)
            return refuse_twins(chooser, name, look_up(&chooser->exact, name, 0), second);
    }
    return STATUS_OK;
}

static Status append(const Chooser *chooser, const Picks *picks, Choice *choice) {
    const char *const *names = chooser->source->names.items;
    for (int i = 0; i < picks->count; i++) {
        Pick pick = picks->items[i];
        int64_t rows = chooser->shapes[pick.array].rows;
        if (choice->count > 0 && rows != choice->rows)
            return BAD_INPUT(chooser->error, "'%s' has %s but '%s' has %s; each needs one row a sample",
                             names[choice->arrays[0]], format_count((double)choice->rows, "row").text,
                             names[pick.array], format_count((double)rows, "row").text);
        if (chooser->shapes[pick.array].image.height && (picks->key != DATASET_INPUTS || picks->count > 1))
            return BAD_INPUT(chooser->error, "'%s' holds images, so it can only be the sole input",
                             names[pick.array]);
        const ArrayShape *shape = &chooser->shapes[pick.array];
        bool has_name = chooser->source->is_table ? !chooser->source->no_header : shape->is_vector;
        choice->schemas[choice->count].array_width = has_name ? 0 : (int)shape->columns;
        choice->rows = rows;
        choice->arrays[choice->count] = pick.array;
        choice->columns[choice->count] = pick.column;
        choice->names[choice->count] = pick_name(chooser, pick);
        if (!choice->names[choice->count++])
            return NO_MEMORY(chooser->error);
    }
    return STATUS_OK;
}

static void set_images_apart(const Chooser *chooser, Choice *choice) {
    if (choice->input_count != 1 || !chooser->shapes[choice->arrays[0]].image.height)
        return;
    choice->image_array = choice->arrays[0];
    choice->image_size = chooser->shapes[choice->image_array].image;
    choice->input_count = 0;
    choice->count--;
    choice->arrays++;
    choice->columns++;
    choice->names++;
    choice->schemas++;
}

#define TRY_FOR(key, call) TRY_IN(call, chooser->error, "%s: %s", spec->where[key], chooser->source->path)

static Status choose_group(Chooser *chooser, Picks *group, const char *word) {
    if (strcmp(word, "episode") != 0)
        return add_words(chooser, group, (TextList){&word, 1});
    TRY(add_word(chooser, group, word));
    if (group->count == 0 && !source_has_episodes(chooser->source))
        return BAD_INPUT(chooser->error,
                         "it has no column named 'episode', no episodes as Minari stores them, and "
                         "no array `terminals` or `timeouts`");
    return STATUS_OK;
}

// Follows `categories` or `log_targets`.
static Status mark_columns(Chooser *chooser, DatasetKey key, TextList words, Choice *choice) {
    Picks marked = {.key = key, .limit = 2 * MAX_COLUMNS};
    TRY(add_words(chooser, &marked, words));
    for (int i = 0; i < marked.count; i++) {
        int place = map_get(&chooser->places, pick_key(marked.items[i]));
        bool is_input = place != MAP_ABSENT && place < choice->input_count;
        bool is_target =
            !is_input && place != MAP_ABSENT && place < choice->input_count + choice->target_count;
        if (is_target != (key == DATASET_LOG_TARGETS)) {
            const char *name = pick_name(chooser, marked.items[i]);
            return name ? BAD_INPUT(chooser->error, "column '%s' is %s", name,
                                    is_target ? "a target, which must be a number" : "not a target")
                        : NO_MEMORY(chooser->error);
        }
        if (is_target)
            choice->schemas[place].is_logarithmic = true;
        else if (is_input)
            choice->schemas[place].kind = COLUMN_CATEGORY;
    }
    return STATUS_OK;
}

static Status mark_choice(Chooser *chooser, const DatasetSpec *spec, Choice *choice) {
    for (int i = 0; i < choice->count && (spec->categories.count || spec->log_targets.count); i++)
        TRY(map_put(&chooser->places, pick_key((Pick){choice->arrays[i], choice->columns[i]}), i,
                    chooser->error));
    TRY_FOR(DATASET_CATEGORIES, mark_columns(chooser, DATASET_CATEGORIES, spec->categories, choice));
    if (!is_none(spec->log_targets))
        TRY_FOR(DATASET_LOG_TARGETS, mark_columns(chooser, DATASET_LOG_TARGETS, spec->log_targets, choice));
    return STATUS_OK;
}

static Status choose(Chooser *chooser, const DatasetSpec *spec, bool with_targets, Choice *choice) {
    Picks inputs = {.key = DATASET_INPUTS, .limit = MAX_WIDTH};
    Picks targets = {.key = DATASET_TARGETS, .limit = MAX_TARGETS};
    Picks weight = {.key = DATASET_WEIGHT, .limit = 1}, group = {.key = DATASET_GROUP, .limit = 1};
    Picks excluded = {.key = DATASET_EXCLUDE, .limit = 2 * MAX_COLUMNS};
    Source *source = chooser->source;
    TRY(index_source(chooser));
    if (source->is_table)
        TRY_FOR(DATASET_PATH, measure(chooser, 0));
    if (with_targets)
        TRY_FOR(DATASET_TARGETS, choose_targets(chooser, &targets, spec->targets));
    else if (source->is_table && spec->inputs.count == 0)
        TRY(rule_out_targets(chooser, spec->targets));
    if (spec->weight)
        TRY_FOR(DATASET_WEIGHT, add_words(chooser, &weight, (TextList){&spec->weight, 1}));
    if (spec->group)
        TRY_FOR(DATASET_GROUP, choose_group(chooser, &group, spec->group));
    TRY_FOR(DATASET_EXCLUDE, add_words(chooser, &excluded, spec->exclude));
    if (!spec->targets_only) {
        TRY_FOR(DATASET_INPUTS, choose_inputs(chooser, &inputs, spec));
        TRY_FOR(DATASET_INPUTS, check_inputs(chooser, &inputs, spec));
    }

    int count = inputs.count + targets.count + weight.count + group.count;
    *choice = (Choice){.input_count = inputs.count,
                       .target_count = targets.count,
                       .arrays = ARENA_NEW(&source->arena, int, count),
                       .columns = ARENA_NEW(&source->arena, int, count),
                       .names = ARENA_NEW(&source->arena, const char *, count),
                       .schemas = ARENA_NEW(&source->arena, SchemaColumn, count)};
    if (!choice->arrays || !choice->columns || !choice->names || !choice->schemas)
        return NO_MEMORY(chooser->error);
    const Picks *lists[] = {&inputs, &targets, &weight, &group};
    for (int i = 0; i < COUNT_OF(lists); i++)
        TRY_FOR(lists[i]->key, append(chooser, lists[i], choice));
    set_images_apart(chooser, choice);
    choice->weight_column = weight.count ? choice->input_count + choice->target_count : NO_COLUMN;
    choice->group_column = group.count ? choice->count - 1 : NO_COLUMN;
    return mark_choice(chooser, spec, choice);
}

Status columns_choose(const DatasetSpec *spec, bool with_targets, Source *source, Choice *choice,
                      Error *error) {
    Chooser chooser = {.source = source, .error = error};
    chooser.shapes = ARENA_NEW(&source->arena, ArrayShape, source->is_table ? 1 : source->names.count);
    if (!chooser.shapes)
        return NO_MEMORY(error);
    Status status = choose(&chooser, spec, with_targets, choice);
    map_free(&chooser.taken);
    map_free(&chooser.places);
    return status;
}
