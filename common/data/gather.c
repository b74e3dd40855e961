// Everything about reading that does not depend on the format: folders of shards, and files that must agree
// on their columns. Each shard is closed before the next is opened.
#include "common/data/gather.h"

#include "common/data/episodes.h"
#include "common/data/numbered.h"
#include "common/data/remarks.h"
#include "common/network/limits.h"

static void put_header(const Source *source, Buffer *header) {
    for (int i = 0; source->is_table && !source->no_header && i < source->names.count; i++)
        buffer_print(header, "%s\n", source->names.items[i]);
}

static Status adopt_columns(Gathering *gathering, const Source *source, const Choice *choice, Error *error) {
    const DatasetSpec *spec = gathering->spec;
    gathering->has_episodes = choice->group_column == NO_COLUMN && source_has_episodes(source) &&
                              (spec->group || spec->shuffles_automatically);
    gathering->width = choice->count + gathering->has_episodes;
    gathering->columns = ARENA_NEW(&gathering->scratch, GatheredColumn, gathering->width);
    buffer_truncate(&gathering->first_header, 0);
    put_header(source, &gathering->first_header);
    if (!gathering->columns || gathering->first_header.failed)
        return NO_MEMORY(error);
    for (int i = 0; i < gathering->width; i++) {
        GatheredColumn *column = &gathering->columns[i];
        column->name = arena_format(gathering->arena, "%s", i < choice->count ? choice->names[i] : "episode");
        column->schema = i < choice->count ? choice->schemas[i] : (SchemaColumn){0};
        if (!column->name)
            return NO_MEMORY(error);
    }
    gathering->input_count = choice->input_count;
    gathering->target_count = choice->target_count;
    gathering->weight_column = choice->weight_column;
    gathering->group_column = gathering->has_episodes ? choice->count : choice->group_column;
    gathering->image_size = choice->image_size;
    gathering->has_arrays = !source->is_table;
    gathering->samples_in_columns = source->samples_in_columns;
    return STATUS_OK;
}

static FilePath describe_images(ImageSize size) {
    return size.height ? path_format("images of %d x %d", size.height, size.width) : path_format("no images");
}

static Status check_columns(const Gathering *gathering, const Choice *choice, Error *error) {
    const char *first_path = gathering->files[0].path;
    if (!image_size_equal(choice->image_size, gathering->image_size))
        return BAD_INPUT(error, "it gives %s, but %s gives %s", describe_images(choice->image_size).text,
                         first_path, describe_images(gathering->image_size).text);
    if (choice->input_count != gathering->input_count || choice->target_count != gathering->target_count)
        return BAD_INPUT(error, "it gives %s and %s, but %s gives %d and %d",
                         format_count(choice->input_count, "input").text,
                         format_count(choice->target_count, "target").text, first_path,
                         gathering->input_count, gathering->target_count);
    if (choice->count + gathering->has_episodes != gathering->width)
        return BAD_INPUT(error, "only one of it and %s has a column named 'episode'", first_path);
    return STATUS_OK;
}

// A later table with another header may hold the same columns in another order, so they are found by name.
static Status name_as_in_first_file(Gathering *gathering, Source *source, DatasetSpec *spec, Error *error) {
    Buffer header = {0};
    put_header(source, &header);
    bool differs = header.size && gathering->first_header.size &&
                   strcmp(buffer_text(&header), buffer_text(&gathering->first_header)) != 0;
    buffer_free(&header);
    if (!differs)
        return STATUS_OK;
    const char **names = ARENA_NEW(&source->arena, const char *, gathering->width);
    if (!names)
        return NO_MEMORY(error);
    for (int i = 0; i < gathering->width; i++)
        names[i] = gathering->columns[i].name;
    spec->inputs = (TextList){names, gathering->input_count};
    spec->targets = (TextList){names + gathering->input_count, gathering->target_count};
    spec->weight = spec->weight ? names[gathering->weight_column] : NULL;
    spec->group = spec->group ? names[gathering->group_column] : NULL;
    spec->exclude = spec->categories = spec->log_targets = (TextList){0};
    return STATUS_OK;
}

static Status choose_columns(Gathering *gathering, DatasetKey key, Source *source, Choice *choice,
                             Error *error) {
    DatasetSpec spec = *gathering->spec;
    spec.where[DATASET_PATH] = spec.where[key];
    if (key == DATASET_TEST_PATH)
        spec.where[DATASET_INPUTS] = spec.where[DATASET_TARGETS] = spec.where[key];
    if (gathering->file_count > 0)
        TRY(name_as_in_first_file(gathering, source, &spec, error));
    if (gathering->model && spec.inputs.count == 0)
        TRY_IN(names_in_new_data(gathering->model, source, &spec.inputs, error), error, "%s: %s",
               spec.where[DATASET_INPUTS], source->path);
    return columns_choose(&spec, !gathering->is_new_data, source, choice, error);
}

// One request for each run of columns from the same array.
static Status read_choice(Gathering *gathering, Source *source, const Choice *choice, Error *error) {
    double *values = gathered_row(gathering, gathering->rows);
    for (int first = 0, end = 0; first < choice->count; first = end) {
        while (end < choice->count && choice->arrays[end] == choice->arrays[first])
            end++;
        ReadRequest request = {choice->arrays[first], choice->columns + first,  end - first,
                               values + first,        (size_t)gathering->width, &gathering->words};
        TRY(source->format->read(source, &request, error));
    }
    if (gathering->has_episodes)
        TRY(episodes_read(source, (int)choice->rows, gathering->rows, values + gathering->group_column,
                          (size_t)gathering->width, error));
    return STATUS_OK;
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

static Status list_images(Gathering *gathering, Source *source, const Choice *choice, Error *error) {
    const ImageDigester *digester = gathering->spec->digester;
    uint64_t *digests = ARENA_NEW(&source->arena, uint64_t, choice->rows);
    if (!digests)
        return NO_MEMORY(error);
    if (digester)
        TRY(digester->digest(digester->self, source, choice->image_array, choice->rows, digests, error));
    for (int row = 0; row < choice->rows; row++)
        buffer_put(&gathering->image_refs, &(ImageRef){digests[row], gathering->image_file_count, row},
                   sizeof(ImageRef));
    return gathering->image_refs.failed ? NO_MEMORY(error)
                                        : add_image_file(gathering, source, choice->image_array, error);
}

static Status read_rows(Gathering *gathering, Source *source, const Choice *choice, Error *error) {
    TRY(gathering->file_count > 0 ? check_columns(gathering, choice, error)
                                  : adopt_columns(gathering, source, choice, error));
    int64_t total = gathering->rows + choice->rows;
    if (total > MAX_ROWS || total * choice->count > MAX_VALUES)
        return BAD_INPUT(error, "the dataset reaches %s of %s; the limits are %s and %s",
                         format_count((double)total, "row").text, format_count(choice->count, "column").text,
                         format_count(MAX_ROWS, "row").text, format_count(MAX_VALUES, "value").text);
    size_t row_size = (size_t)gathering->width * sizeof(double), size = (size_t)choice->rows * row_size;
    buffer_truncate(&gathering->values,
                    (size_t)gathering->rows * row_size); // a shard may have failed halfway
    if (!buffer_extend(&gathering->values, size)) {
        error_write(error, "out of memory for its %s of values", format_bytes((double)size).text);
        return STATUS_NO_MEMORY;
    }
    if (choice->rows > 0)
        TRY(read_choice(gathering, source, choice, error));
    return choice->image_size.height ? list_images(gathering, source, choice, error) : STATUS_OK;
}

// Keeps the file's name and what there is to say of it, and a text table itself.
static Status add_file(Gathering *gathering, DatasetKey key, Source *source, const Choice *choice,
                       Error *error) {
    const char *name = path_file_name(source->path);
    if (source->reading.size > 0 && gathering->reading.size < LONGEST_ACCOUNT)
        buffer_print(&gathering->reading, "%s%s: %s", gathering->reading.size ? "; " : "", name,
                     buffer_text(&source->reading));
    for (const char *line = buffer_text(&source->warnings), *end; (end = strchr(line, '\n')); line = end + 1)
        add_remark(gathering, "%s: %.*s", name, (int)(end - line), line);
    GatheredFile *files =
        arena_grow(&gathering->scratch, gathering->files, (size_t)gathering->file_count, sizeof *files);
    if (!files || source->reading.failed || source->warnings.failed)
        return NO_MEMORY(error);
    bool is_text = source->format == &table_format;
    gathering->has_text_table |= is_text;
    gathering->files = files;
    files[gathering->file_count++] = (GatheredFile){source->path,
                                                    key,
                                                    gathering->rows,
                                                    source->format->marks_absence,
                                                    is_text ? source : NULL,
                                                    is_text ? choice->columns : NULL};
    gathering->rows += (int)choice->rows;
    return STATUS_OK;
}

static Status gather_source(Gathering *gathering, DatasetKey key, const char *path, Source *source,
                            Error *error) {
    const DatasetSpec *spec = gathering->spec;
    TRY_IN(spec->bytes ? source_open_bytes(path, *spec->bytes, spec->table, source, error)
                       : source_open(path, spec->table, source, error),
           error, "%s", spec->where[key]);
    gathering->has_matrices |= source->has_matrices;
    Choice choice;
    TRY(choose_columns(gathering, key, source, &choice, error));
    TRY_IN(read_rows(gathering, source, &choice, error), error, "%s: %s", spec->where[key], path);
    return add_file(gathering, key, source, &choice, error);
}

static Status gather_file(Gathering *gathering, DatasetKey key, const char *path, Error *error) {
    Source *source = ARENA_NEW(&gathering->scratch, Source, 1);
    const char *kept_path = arena_format(&gathering->scratch, "%s", path);
    if (!source || !kept_path)
        return NO_MEMORY(error);
    Status status = gather_source(gathering, key, kept_path, source, error);
    if (status != STATUS_OK || source->format != &table_format)
        source_close(source);
    return status;
}

// Hidden files include the "._" companions that macOS adds to archives.
static bool is_shard(const char *name) {
    static const char *const endings[] = {".h5", ".hdf5", ".hdf", ".npz"};
    const char *dot = strrchr(name, '.');
    return name[0] != '.' && dot && text_find_any_case((TextList){endings, COUNT_OF(endings)}, dot) >= 0;
}

static Status gather_shard(Gathering *gathering, DatasetKey key, const char *path, int *skipped,
                           Error *error) {
    Status status = gather_file(gathering, key, path, error);
    if (status != STATUS_FAILURE)
        return status;
    if (!gathering->spec->skip_unreadable)
        return BAD_INPUT(error, "%s (skip_unreadable: true goes on without this shard)", error->text);
    ++*skipped;
    if (gathering->left_out.size < LONGEST_ACCOUNT)
        note_left_out(gathering, path_format("skipped the unreadable %s", path_file_name(path)).text);
    return STATUS_OK;
}

static Status gather_folder(Gathering *gathering, DatasetKey key, const char *path, Error *error) {
    const char *where = gathering->spec->where[key];
    TextList names;
    TRY_IN(folder_list(path, &gathering->scratch, &names, error), error, "%s", where);
    int shards = 0, skipped = 0;
    for (int i = 0; i < names.count; i++)
        if (is_shard(names.items[i])) {
            TRY(gather_shard(gathering, key, path_format("%s/%s", path, names.items[i]).text, &skipped,
                             error));
            shards++;
        }
    if (shards == 0)
        return BAD_INPUT(error, "%s: %s is a folder without .h5, .hdf5 or .npz shards; name the data file",
                         where, path);
    if (shards == skipped)
        return BAD_INPUT(error, "%s; no shard of the folder is readable", error->text);
    if (skipped > 0 && gathering->left_out.size >= LONGEST_ACCOUNT)
        note_left_out(gathering,
                      path_format("in all, %s of %s", format_count(skipped, "unreadable shard").text,
                                  path_file_name(path))
                          .text);
    return STATUS_OK;
}

Status gather_path(Gathering *gathering, DatasetKey key, Error *error) {
    const char *path = key == DATASET_PATH ? gathering->spec->path : gathering->spec->test_path;
    FilePath minari = path_format("%s/data/main_data.hdf5", path);
    if (path_exists(minari.text))
        path = minari.text;

    int before = gathering->rows;
    Status status = path_is_folder(path) ? gather_folder(gathering, key, path, error)
                                         : gather_file(gathering, key, path, error);
    if (status != STATUS_OK)
        return status == STATUS_FAILURE ? STATUS_BAD_INPUT : status;
    if (gathering->rows == before)
        return BAD_INPUT(error, "%s: %s has no usable rows", gathering->spec->where[key], path);
    if (key == DATASET_PATH)
        gathering->own_rows = gathering->rows;
    return STATUS_OK;
}

void gathering_close_files(Gathering *gathering) {
    for (int i = 0; i < gathering->file_count; i++) {
        if (gathering->files[i].table)
            source_close(gathering->files[i].table);
        gathering->files[i].table = NULL;
    }
}

void gathering_free(Gathering *gathering) {
    gathering_close_files(gathering);
    buffer_free(&gathering->first_header);
    buffer_free(&gathering->values);
    words_free(&gathering->words);
    buffer_free(&gathering->image_refs);
    buffer_free(&gathering->left_out);
    buffer_free(&gathering->reading);
    buffer_free(&gathering->remarks);
    arena_free(&gathering->scratch);
}
