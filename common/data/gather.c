// Everything about reading that does not depend on the format: folders of shards, files that must agree on
// their columns, and what is done about bad rows. Each file is closed before the next is opened.
#include "common/data/gather.h"

#include "common/base/macros.h"
#include "common/data/doubts.h"
#include "common/network/limits.h"

#include <math.h>
#include <string.h>

// What was left out is told in full up to about this length, and then only counted.
enum { LONGEST_ACCOUNT = 2000 };

typedef struct {
    int64_t dropped_rows, skipped_files;
} Omissions;

static void note(Gathering *gathering, const char *text) {
    buffer_print(&gathering->left_out, "%s%s", gathering->left_out.size ? "; " : "", text);
}

static void put_header(const Source *source, Buffer *header) {
    for (int i = 0; source->is_table && !source->no_header && i < source->names.count; i++)
        buffer_print(header, "%s\n", source->names.items[i]);
}

static Status adopt_columns(Gathering *gathering, const Source *source, const Choice *choice, Error *error) {
    const char **names = ARENA_NEW(gathering->arena, const char *, choice->count);
    gathering->first_path = arena_format(gathering->arena, "%s", source->path);
    put_header(source, &gathering->first_header);
    if (!names || !gathering->first_path || gathering->first_header.failed)
        return NO_MEMORY(error);
    for (int i = 0; i < choice->count; i++) {
        names[i] = arena_format(gathering->arena, "%s", choice->names[i]);
        if (!names[i])
            return NO_MEMORY(error);
    }
    gathering->image_size = choice->image_size;
    gathering->input_names = (TextList){names, choice->input_count};
    gathering->target_names = (TextList){names + choice->input_count, choice->count - choice->input_count};
    return STATUS_OK;
}

static FilePath describe_images(ImageSize size) {
    return size.height ? path_format("images of %d x %d", size.height, size.width) : path_format("no images");
}

static Status check_columns(const Gathering *gathering, const Choice *choice, Error *error) {
    if (!image_size_equal(choice->image_size, gathering->image_size))
        return BAD_INPUT(error, "it gives %s, but %s gives %s", describe_images(choice->image_size).text,
                         gathering->first_path, describe_images(gathering->image_size).text);
    int targets = choice->count - choice->input_count;
    if (choice->input_count == gathering->input_names.count && targets == gathering->target_names.count)
        return STATUS_OK;
    return BAD_INPUT(error, "it gives %s and %s, but %s gives %d and %d",
                     format_count(choice->input_count, "input").text, format_count(targets, "target").text,
                     gathering->first_path, gathering->input_names.count, gathering->target_names.count);
}

// A later table with another header may hold the same columns in another order, so they are found by name.
static DatasetSpec spec_for(const Gathering *gathering, DatasetKey key, const Source *source) {
    DatasetSpec spec = *gathering->spec;
    spec.where[DATASET_PATH] = spec.where[key];
    if (key == DATASET_TEST_PATH)
        spec.where[DATASET_INPUTS] = spec.where[DATASET_TARGETS] = spec.where[key];
    Buffer header = {0};
    put_header(source, &header);
    if (header.size && gathering->first_header.size &&
        strcmp(buffer_text(&header), buffer_text(&gathering->first_header)) != 0) {
        spec.inputs = gathering->input_names;
        spec.targets = gathering->target_names;
    }
    buffer_free(&header);
    return spec;
}

// One request for each run of columns from the same array.
static Status read_choice(Source *source, const Choice *choice, float *cells, Span *spans, Error *error) {
    for (int first = 0, end = 0; first < choice->count; first = end) {
        while (end < choice->count && choice->arrays[end] == choice->arrays[first])
            end++;
        ReadRequest request = {.array = choice->arrays[first],
                               .columns = choice->columns + first,
                               .count = end - first,
                               .stride = (size_t)choice->count};
        request.cells = cells + first;
        request.spans = spans + first;
        TRY(source->format->read(source, &request, error));
    }
    return STATUS_OK;
}

static int first_bad_cell(const float *row, int width) {
    for (int i = 0; i < width; i++)
        if (!isfinite(row[i]))
            return i;
    return -1;
}

static void explain(const Source *source, const Choice *choice, int64_t row, int place, float value,
                    Error *why) {
    const char *nan = source->format->marks_absence ? "NaN, marked as missing, or never stored" : "NaN";
    if (source->format->explain)
        source->format->explain(source, row, choice->columns[place], why);
    else
        error_write(why, "row %lld (from 0), column '%s': the value is %s", (long long)row,
                    choice->names[place], isnan(value) ? nan : "infinite or too large for float32");
}

static bool is_bad_throughout(const Choice *choice, const float *cells, int place) {
    for (int64_t row = 0; row < choice->rows; row++)
        if (isfinite(cells[row * choice->count + place]))
            return false;
    return true;
}

static Status refuse_bad_row(const DatasetSpec *spec, const char *why, Error *error) {
    return BAD_INPUT(error, "%s; mend it, or %s", why,
                     spec->bad_row_remedy ? spec->bad_row_remedy : "set drop_bad_rows: true");
}

static Status add_image_file(Gathering *gathering, const Source *source, int array, Error *error) {
    ImageFile file = {arena_format(gathering->arena, "%s", source->path),
                      arena_format(gathering->arena, "%s", source->names.items[array])};
    gathering->image_files = arena_grow(gathering->arena, gathering->image_files,
                                        (size_t)gathering->image_file_count, sizeof file);
    if (!file.path || !file.array || !gathering->image_files)
        return NO_MEMORY(error);
    gathering->image_files[gathering->image_file_count++] = file;
    return STATUS_OK;
}

// Lists the images of the good rows, which must not have been moved yet.
static Status list_images(Gathering *gathering, Source *source, const Choice *choice, const float *cells,
                          Error *error) {
    const ImageDigester *digester = gathering->spec->digester;
    uint64_t *digests = ARENA_NEW(&source->arena, uint64_t, choice->rows);
    if (!digests)
        return NO_MEMORY(error);
    if (digester)
        TRY(digester->digest(digester->self, source, choice->image_array, choice->rows, digests, error));
    for (int row = 0; row < choice->rows; row++)
        if (first_bad_cell(cells + (size_t)row * choice->count, choice->count) < 0)
            buffer_put(&gathering->image_refs, &(ImageRef){digests[row], gathering->image_file_count, row},
                       sizeof(ImageRef));
    return gathering->image_refs.failed ? NO_MEMORY(error)
                                        : add_image_file(gathering, source, choice->image_array, error);
}

// Moves the good rows to the front of `cells`.
static Status keep_good_rows(Gathering *gathering, const Source *source, const Choice *choice, float *cells,
                             int64_t *kept, Error *error) {
    Error why = {""};
    size_t width = (size_t)choice->count;
    *kept = 0;
    for (int64_t row = 0; row < choice->rows; row++) {
        const float *values = cells + row * width;
        int place = first_bad_cell(values, choice->count);
        if (place < 0) {
            memmove(cells + (*kept)++ * width, values, width * sizeof *cells);
        } else if (*kept == row) {
            explain(source, choice, row, place, values[place], &why);
            if (source->is_table && choice->rows > 1 && is_bad_throughout(choice, cells, place))
                return BAD_INPUT(
                    error, "%s; no row has a plain number there: mend the column, or leave it out of %s",
                    why.text, place < choice->input_count ? "inputs" : "targets");
            if (!gathering->spec->drop_bad_rows)
                return refuse_bad_row(gathering->spec, why.text, error);
        }
    }
    if (*kept < choice->rows && gathering->left_out.size < LONGEST_ACCOUNT) {
        error_write(&why, "dropped %s of %s (first: %s)",
                    format_count((double)(choice->rows - *kept), "bad row").text,
                    path_file_name(source->path), why.text);
        note(gathering, why.text);
    }
    return STATUS_OK;
}

static Status start_spans(Gathering *gathering, int count, Error *error) {
    gathering->spans = ARENA_NEW(gathering->arena, Span, count);
    for (int i = 0; gathering->spans && i < count; i++)
        gathering->spans[i] = (Span){INFINITY, -INFINITY, 0};
    return gathering->spans ? STATUS_OK : NO_MEMORY(error);
}

// Keeps what there is to say of a source, under its name.
static Status keep_remarks(Gathering *gathering, Source *source, const Choice *choice, const float *cells,
                           Error *error) {
    const char *name = path_file_name(source->path);
    if (source->is_table && gathering->spec->inputs.count == 0 && !gathering->first_path)
        warn_of_row_counter(choice, cells, &source->warnings);
    if (source->format == &table_format) {
        gathering->has_text_table = true;
        warn_of_summary_row(choice, cells, &source->warnings);
    }
    if (source->reading.size > 0 && gathering->reading.size < LONGEST_ACCOUNT)
        buffer_print(&gathering->reading, "%s%s: %s", gathering->reading.size ? "; " : "", name,
                     buffer_text(&source->reading));
    for (const char *line = buffer_text(&source->warnings), *end; (end = strchr(line, '\n')); line = end + 1)
        buffer_print(&gathering->warnings, "%s: %.*s\n", name, (int)(end - line), line);
    return source->reading.failed || source->warnings.failed ? NO_MEMORY(error) : STATUS_OK;
}

static Status append_rows(Gathering *gathering, Source *source, const Choice *choice, Error *error) {
    int64_t total = gathering->rows + choice->rows, kept = 0;
    if (total > MAX_ROWS || total * choice->count > MAX_VALUES)
        return BAD_INPUT(error, "the dataset reaches %s of %s; the limits are %s and %s",
                         format_count((double)total, "row").text, format_count(choice->count, "column").text,
                         format_count(MAX_ROWS, "row").text, format_count(MAX_VALUES, "value").text);
    if (!gathering->first_path)
        TRY(start_spans(gathering, choice->count, error));
    size_t row_size = (size_t)choice->count * sizeof(float), size = (size_t)choice->rows * row_size;
    float *cells = buffer_extend(&gathering->cells, size);
    if (!cells) {
        error_write(error, "out of memory for its %s of values", format_bytes((double)size).text);
        return STATUS_NO_MEMORY;
    }
    Status status =
        choice->rows > 0 ? read_choice(source, choice, cells, gathering->spans, error) : STATUS_OK;
    if (status == STATUS_OK)
        status = keep_remarks(gathering, source, choice, cells, error);
    if (status == STATUS_OK && choice->image_size.height)
        status = list_images(gathering, source, choice, cells, error);
    if (status == STATUS_OK)
        status = keep_good_rows(gathering, source, choice, cells, &kept, error);
    if (status == STATUS_OK)
        gathering->rows += kept;
    buffer_truncate(&gathering->cells, (size_t)gathering->rows * row_size);
    return status;
}

static Status gather_counting(Gathering *gathering, DatasetKey key, Source *source, Omissions *omissions,
                              Error *error) {
    DatasetSpec spec = spec_for(gathering, key, source);
    Choice choice;
    TRY(columns_choose(&spec, gathering->with_targets, source, &choice, error));
    if (gathering->first_path)
        TRY_IN(check_columns(gathering, &choice, error), error, "%s: %s", spec.where[key], source->path);
    int64_t expected = gathering->rows + choice.rows;
    TRY_IN(append_rows(gathering, source, &choice, error), error, "%s: %s", spec.where[key], source->path);
    omissions->dropped_rows += expected - gathering->rows;
    return gathering->first_path ? STATUS_OK : adopt_columns(gathering, source, &choice, error);
}

Status gather_source(Gathering *gathering, DatasetKey key, Source *source, Error *error) {
    return gather_counting(gathering, key, source, &(Omissions){0}, error);
}

static Status gather_file(Gathering *gathering, DatasetKey key, const char *path, Omissions *omissions,
                          Error *error) {
    Source source;
    Status status = source_open(path, gathering->spec->table, &source, error);
    if (status == STATUS_OK)
        status = gather_counting(gathering, key, &source, omissions, error);
    else
        error_add_context(error, "%s", gathering->spec->where[key]);
    source_close(&source);
    return status;
}

// Hidden files include the "._" companions that macOS adds to archives.
static bool is_shard(const char *name) {
    static const char *const endings[] = {".h5", ".hdf5", ".hdf", ".npz"};
    const char *dot = strrchr(name, '.');
    return name[0] != '.' && dot && text_find_any_case((TextList){endings, COUNT_OF(endings)}, dot) >= 0;
}

static Status gather_shard(Gathering *gathering, DatasetKey key, const char *path, Omissions *omissions,
                           Error *error) {
    Status status = gather_file(gathering, key, path, omissions, error);
    if (status != STATUS_FAILURE)
        return status;
    if (!gathering->spec->skip_unreadable)
        return BAD_INPUT(error, "%s (skip_unreadable: true goes on without this shard)", error->text);
    omissions->skipped_files++;
    if (gathering->left_out.size < LONGEST_ACCOUNT)
        note(gathering, path_format("skipped the unreadable %s", path_file_name(path)).text);
    return STATUS_OK;
}

static Status gather_folder(Gathering *gathering, DatasetKey key, const char *path, Arena *scratch,
                            Error *error) {
    const char *where = gathering->spec->where[key];
    TextList names;
    TRY_IN(folder_list(path, scratch, &names, error), error, "%s", where);
    Omissions omissions = {0};
    int shards = 0;
    for (int i = 0; i < names.count; i++)
        if (is_shard(names.items[i])) {
            TRY(gather_shard(gathering, key, path_format("%s/%s", path, names.items[i]).text, &omissions,
                             error));
            shards++;
        }
    if (shards == 0)
        return BAD_INPUT(error, "%s: %s is a folder without .h5, .hdf5 or .npz shards; name the data file",
                         where, path);
    if (shards == omissions.skipped_files)
        return BAD_INPUT(error, "%s; no shard of the folder is readable", error->text);
    if (gathering->left_out.size >= LONGEST_ACCOUNT)
        note(gathering, path_format("in all, %s and %s of %s",
                                    format_count((double)omissions.dropped_rows, "bad row").text,
                                    format_count((double)omissions.skipped_files, "unreadable shard").text,
                                    path_file_name(path))
                            .text);
    return STATUS_OK;
}

Status gather_path(Gathering *gathering, DatasetKey key, Error *error) {
    const char *path = key == DATASET_PATH ? gathering->spec->path : gathering->spec->test_path;
    FilePath minari = path_format("%s/data/main_data.hdf5", path);
    if (path_exists(minari.text))
        path = minari.text;

    int64_t before = gathering->rows;
    size_t noted = gathering->left_out.size;
    Arena scratch = {0};
    Status status = path_is_folder(path) ? gather_folder(gathering, key, path, &scratch, error)
                                         : gather_file(gathering, key, path, &(Omissions){0}, error);
    arena_free(&scratch);
    if (status != STATUS_OK)
        return status == STATUS_FAILURE ? STATUS_BAD_INPUT : status;
    if (gathering->rows == before)
        return BAD_INPUT(error, "%s: %s has no usable rows%s%s", gathering->spec->where[key], path,
                         !noted && gathering->left_out.size ? ": " : "",
                         buffer_text(&gathering->left_out) + noted);
    return gathering->left_out.failed ? NO_MEMORY(error) : STATUS_OK;
}

void gathering_free(Gathering *gathering) {
    buffer_free(&gathering->first_header);
    buffer_free(&gathering->cells);
    buffer_free(&gathering->image_refs);
    buffer_free(&gathering->left_out);
    buffer_free(&gathering->reading);
    buffer_free(&gathering->warnings);
}
