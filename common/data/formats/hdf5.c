// HDF5 files. Arrays are found in "episodes": a flat file is a single one, its root, while a Minari file has
// a group for each, and an array is the join of its parts in all of them.
// Files are opened with the plain POSIX driver, so it does not matter whether MPI has been started.
#include "common/data/source.h"

#include "common/base/macros.h"
#include "common/data/formats/hdf5_absence.h"
#include "common/data/formats/hdf5_images.h"
#include "common/data/formats/hdf5_lzf.h"
#include "common/data/formats/hdf5_matlab.h"
#include "common/network/limits.h"

#include <hdf5.h>
#include <stdlib.h>
#include <string.h>

#define EPISODE_PREFIX "episode_"
#define DAMAGED "is it cut short, damaged or still being written?"

enum { BLOCK_VALUES = 1 << 17, FIRST_USER_BLOCK = 512 };

typedef struct {
    hid_t file;
    TextList episodes;
    bool is_minari, matlab_samples_in_rows;
    H5E_auto2_t printer; // HDF5's own reporting of errors, which is off while the file is open
    void *printer_data;
} Hdf5File;

// One array of one episode.
typedef struct {
    FilePath name;
    hid_t dataset, space;
    ArrayShape shape;
    bool is_transposed; // its samples lie along the second stored dimension
} Part;

typedef struct {
    Arena *arena;
    const char **items;
    int count;
    bool failed;
} Listing;

// The signature follows a user block, if there is one. A damaged file is known by its name.
static bool recognises(const Source *source) {
    for (size_t offset = 0; offset < source->bytes.size; offset = MAX(2 * offset, FIRST_USER_BLOCK))
        if (has_bytes(source->bytes, offset, "\x89HDF\r\n\x1a\n", 8))
            return true;
    return text_ends_with(source->path, ".h5") || text_ends_with(source->path, ".hdf5");
}

static herr_t list_name(Listing *listing, const char *name) {
    const char *copy = arena_copy(listing->arena, name, strlen(name));
    listing->items = arena_grow(listing->arena, listing->items, listing->count, sizeof name);
    listing->failed = !copy || !listing->items;
    if (listing->failed)
        return -1;
    listing->items[listing->count++] = copy;
    return 0;
}

static herr_t list_if_array(hid_t group, const char *name, const H5L_info_t *link, void *listing) {
    (void)link;
    hid_t dataset = H5Dopen2(group, name, H5P_DEFAULT);
    if (dataset < 0)
        return 0;
    H5Dclose(dataset);
    return list_name(listing, name);
}

static herr_t list_if_episode(hid_t group, const char *name, const H5L_info_t *link, void *listing) {
    (void)link;
    size_t length = strlen(EPISODE_PREFIX);
    if (strncmp(name, EPISODE_PREFIX, length) != 0 || name[length + strspn(name + length, "0123456789")])
        return 0;
    hid_t object = H5Oopen(group, name, H5P_DEFAULT);
    if (object < 0)
        return -1;
    bool is_group = H5Iget_type(object) == H5I_GROUP;
    H5Oclose(object);
    return is_group ? list_name(listing, name) : 0;
}

static int compare_episodes(const void *a, const void *b) {
    long long first = strtoll(*(const char *const *)a + strlen(EPISODE_PREFIX), NULL, 10);
    long long second = strtoll(*(const char *const *)b + strlen(EPISODE_PREFIX), NULL, 10);
    return (first > second) - (first < second);
}

static Status refuse_listing(const Listing *listing, Error *error) {
    return listing->failed ? NO_MEMORY(error) : FAIL(error, "its arrays cannot be listed; " DAMAGED);
}

static Status list_contents(Source *source, Hdf5File *hdf5, Error *error) {
    static const char *const root[] = {"."};
    Listing episodes = {.arena = &source->arena}, arrays = {.arena = &source->arena};
    if (H5Literate(hdf5->file, H5_INDEX_NAME, H5_ITER_INC, NULL, list_if_episode, &episodes) < 0)
        return refuse_listing(&episodes, error);
    hdf5->is_minari = episodes.count > 0;
    if (hdf5->is_minari)
        qsort(episodes.items, episodes.count, sizeof *episodes.items, compare_episodes);
    hdf5->episodes = hdf5->is_minari ? (TextList){episodes.items, episodes.count} : (TextList){root, 1};
    source->episode_count = episodes.count;
    source->episode_ends = ARENA_NEW(&source->arena, int64_t, hdf5->episodes.count);
    if (!source->episode_ends)
        return NO_MEMORY(error);

    if (H5Lvisit_by_name(hdf5->file, hdf5->episodes.items[0], H5_INDEX_NAME, H5_ITER_INC, list_if_array,
                         &arrays, H5P_DEFAULT) < 0)
        return refuse_listing(&arrays, error);
    source->names = (TextList){arrays.items, arrays.count};
    if (!hdf5->is_minari)
        hdf5->matlab_samples_in_rows = hdf5_matlab_samples_in_rows(source, hdf5->file);
    return arrays.count > 0 ? STATUS_OK : FAIL(error, "this HDF5 file holds no arrays");
}

static Status open_file(Source *source, Error *error) {
    Hdf5File *hdf5 = source->state = ARENA_NEW(&source->arena, Hdf5File, 1);
    if (!hdf5)
        return NO_MEMORY(error);
    H5Eget_auto2(H5E_DEFAULT, &hdf5->printer, &hdf5->printer_data);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    if (!source_plain_path(source))
        return BAD_INPUT(error, "HDF5 is not read from a pipe or a compressed file; name the plain file");
    hdf5_lzf_register();

    // Many cluster file systems have no locks.
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
#if H5_VERSION_GE(1, 12, 1) || (H5_VERSION_GE(1, 10, 7) && H5_VERS_MINOR == 10)
    H5Pset_file_locking(access, false, true);
#endif
    hdf5->file = H5Fopen(source->path, H5F_ACC_RDONLY, access);
    H5Pclose(access);
    if (hdf5->file < 0)
        return FAIL(error, "it does not open as HDF5; " DAMAGED);
    return list_contents(source, hdf5, error);
}

static void close_file(Source *source) {
    Hdf5File *hdf5 = source->state;
    if (!hdf5)
        return;
    if (hdf5->file > 0)
        H5Fclose(hdf5->file);
    H5Eset_auto2(H5E_DEFAULT, hdf5->printer, hdf5->printer_data);
}

// h5py stores booleans as an enumeration.
static bool holds_numbers(hid_t dataset) {
    hid_t type = H5Dget_type(dataset);
    H5T_class_t kind = H5Tget_class(type);
    H5Tclose(type);
    return (kind == H5T_FLOAT || kind == H5T_INTEGER || kind == H5T_ENUM) &&
           !matlab_holds_no_numbers(dataset);
}

// Close the part whatever this returns.
static Status open_part(const Hdf5File *hdf5, int episode, const char *array, Part *part, Error *error) {
    *part = (Part){.name = hdf5->is_minari ? path_format("%s/%s", hdf5->episodes.items[episode], array)
                                           : path_format("%s", array)};
    part->dataset = H5Dopen2(hdf5->file, part->name.text, H5P_DEFAULT);
    part->space = H5Dget_space(part->dataset);
    hsize_t sizes[H5S_MAX_RANK] = {0};
    int rank = H5Sget_simple_extent_dims(part->space, sizes, NULL);
    if (rank < 0)
        return FAIL(error, "'%s' is missing or damaged", part->name.text);
    if (!holds_numbers(part->dataset))
        return BAD_INPUT(error, "'%s' does not hold real numbers; save it as a plain numeric array",
                         part->name.text);
    part->is_transposed = rank == 2 && hdf5->matlab_samples_in_rows && matlab_wrote(part->dataset);
    return source_shape_of(
        part->name.text, rank,
        (uint64_t[]){sizes[part->is_transposed], sizes[!part->is_transposed], sizes[2], sizes[3]},
        hdf5_holds_bytes(part->dataset), &part->shape, error);
}

static void close_part(const Part *part) {
    if (part->space > 0)
        H5Sclose(part->space);
    if (part->dataset > 0)
        H5Dclose(part->dataset);
}

// Minari also stores the state after an episode's last action, which is no sample.
static Status trim_to_steps(const Hdf5File *hdf5, int episode, Part *part, Error *error) {
    static const char *const one_a_step[] = {"actions", "rewards"};
    for (int i = 0; hdf5->is_minari && i < COUNT_OF(one_a_step); i++) {
        Part steps;
        Status status = open_part(hdf5, episode, one_a_step[i], &steps, error);
        close_part(&steps);
        if (status != STATUS_OK)
            continue;
        if (part->shape.rows != steps.shape.rows && part->shape.rows != steps.shape.rows + 1)
            return BAD_INPUT(error, "'%s' has %s but '%s' has %s; it should have as many, or one more",
                             part->name.text, format_count((double)part->shape.rows, "row").text,
                             steps.name.text, format_count((double)steps.shape.rows, "row").text);
        part->shape.rows = steps.shape.rows;
        break;
    }
    return STATUS_OK;
}

static Status open_samples(const Source *source, int episode, int array, Part *part, Error *error) {
    TRY(open_part(source->state, episode, source->names.items[array], part, error));
    return trim_to_steps(source->state, episode, part, error);
}

static Status measure(Source *source, int array, ArrayShape *shape, Error *error) {
    const Hdf5File *hdf5 = source->state;
    int64_t rows = 0;
    for (int episode = 0; episode < hdf5->episodes.count; episode++) {
        Part part;
        Status status = open_samples(source, episode, array, &part, error);
        close_part(&part);
        TRY(status);
        if (episode > 0 && part.shape.columns != shape->columns)
            return BAD_INPUT(error, "'%s' has %s, but earlier episodes have %d", part.name.text,
                             format_count((double)part.shape.columns, "column").text, (int)shape->columns);
        if (episode > 0 && !image_size_equal(part.shape.image, shape->image))
            return BAD_INPUT(error, "'%s' has another shape than in earlier episodes", part.name.text);
        *shape = part.shape;
        shape->rows = rows += part.shape.rows;
        source->episode_ends[episode] = rows;
    }
    return STATUS_OK;
}

// Blocks hold whole chunks, so that none is decompressed twice.
static Status choose_block_rows(const Part *part, int64_t width, int64_t *rows, Error *error) {
    hid_t creation = H5Dget_create_plist(part->dataset);
    hsize_t chunk[2] = {1, 1};
    if (H5Pget_layout(creation) == H5D_CHUNKED)
        H5Pget_chunk(creation, 2, chunk);
    int64_t step = MAX((int64_t)chunk[part->is_transposed], 1);
    *rows = MIN(MAX(BLOCK_VALUES / width / step, 1) * step, part->shape.rows);

    Status status = STATUS_OK;
    for (int i = 0, count = H5Pget_nfilters(creation); i < count; i++) {
        char name[64] = "";
        H5Z_filter_t filter =
            H5Pget_filter2(creation, (unsigned)i, NULL, NULL, NULL, sizeof name, name, NULL);
        if (H5Zfilter_avail(filter) <= 0)
            status = BAD_INPUT(
                error,
                "'%s' needs the HDF5 filter %d%s%s; set HDF5_PLUGIN_PATH, or save it with compression='gzip'",
                part->name.text, filter, *name ? ", " : "", name);
    }
    H5Pclose(creation);
    return status;
}

static Status read_block(const Part *part, const hsize_t *start, const hsize_t *size, double *block,
                         Error *error) {
    hid_t memory = H5Screate_simple(part->shape.is_vector ? 1 : 2, size, NULL);
    bool read = H5Sselect_hyperslab(part->space, H5S_SELECT_SET, start, NULL, size, NULL) >= 0 &&
                H5Dread(part->dataset, H5T_NATIVE_DOUBLE, memory, part->space, H5P_DEFAULT, block) >= 0;
    H5Sclose(memory);
    return read ? STATUS_OK : FAIL(error, "'%s' cannot be read; " DAMAGED, part->name.text);
}

static Status learn_absence(const Source *source, const Part *part, Absence *absence, Error *error) {
    if (absence_learn(source, part->dataset, absence, error) == STATUS_OK)
        return STATUS_OK;
    return BAD_INPUT(error, "'%s' %s", part->name.text, error->text);
}

// Reads the span from the lowest to the highest column asked for, and moves `request->values` past its rows.
static Status read_part(const Source *source, const Part *part, ReadRequest *request, Error *error) {
    Absence absence;
    TRY(learn_absence(source, part, &absence, error));
    int lowest = MAX_COLUMNS, highest = 0;
    for (int i = 0; i < request->count; i++) {
        lowest = MIN(lowest, request->columns[i]);
        highest = MAX(highest, request->columns[i]);
    }
    int64_t width = highest - lowest + 1, block_rows;
    TRY(choose_block_rows(part, width, &block_rows, error));
    double *block = malloc((size_t)(block_rows * width) * sizeof *block);
    Status status = block ? STATUS_OK : NO_MEMORY(error);
    for (int64_t first = 0; first < part->shape.rows && status == STATUS_OK; first += block_rows) {
        int64_t rows = MIN(block_rows, part->shape.rows - first);
        bool turn = part->is_transposed;
        hsize_t start[2] = {turn ? lowest : first, turn ? first : lowest};
        hsize_t size[2] = {turn ? width : rows, turn ? rows : width};
        int64_t row_step = turn ? 1 : width, column_step = turn ? rows : 1;
        status = read_block(part, start, size, block, error);
        if (status == STATUS_OK)
            absence_blank(&absence, start, size, block);
        for (int64_t row = 0; row < rows && status == STATUS_OK; row++, request->values += request->stride)
            for (int i = 0; i < request->count; i++)
                request->values[i] =
                    value_of_number(block[row * row_step + (request->columns[i] - lowest) * column_step]);
    }
    free(block);
    return status;
}

static Status read_array_parts(Source *source, const ReadRequest *request, Error *error) {
    const Hdf5File *hdf5 = source->state;
    ReadRequest rest = *request;
    for (int episode = 0; episode < hdf5->episodes.count; episode++) {
        Part part;
        Status status = open_samples(source, episode, request->array, &part, error);
        if (status == STATUS_OK && part.shape.rows > 0)
            status = read_part(source, &part, &rest, error);
        close_part(&part);
        TRY(status);
    }
    return STATUS_OK;
}

static Status read_image_part(const Source *source, const Part *part, ImageSink sink, Error *error) {
    Absence absence;
    TRY(learn_absence(source, part, &absence, error));
    int64_t unstored = absence_first_unstored_row(&absence, part->shape.rows);
    if (unstored >= 0)
        return FAIL(error, "image %lld (from 0) of '%s' was never stored; " DAMAGED, (long long)unstored,
                    part->name.text);
    int64_t block_rows;
    TRY(choose_block_rows(part, MAX((int64_t)image_bytes(part->shape.image), 1), &block_rows, error));
    return hdf5_read_images(part->dataset, part->name.text, part->shape, block_rows, sink, error);
}

static Status read_images(Source *source, int array, ImageSink sink, Error *error) {
    const Hdf5File *hdf5 = source->state;
    for (int episode = 0; episode < hdf5->episodes.count; episode++) {
        Part part;
        Status status = open_samples(source, episode, array, &part, error);
        if (status == STATUS_OK)
            status = read_image_part(source, &part, sink, error);
        close_part(&part);
        TRY(status);
    }
    return STATUS_OK;
}

const Format hdf5_format = {.recognises = recognises,
                            .open = open_file,
                            .measure = measure,
                            .read = read_array_parts,
                            .read_images = read_images,
                            .close = close_file,
                            .marks_absence = true};
