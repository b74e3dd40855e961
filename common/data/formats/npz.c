// An .npz file is a zip archive of .npy files. Only the members that are chosen are ever unpacked, so the
// others may hold anything, pickles included.
#include "common/data/numpy/array.h"
#include "common/data/unpack.h"

#include <string.h>

#define MEMBER_ENDING ".npy"

enum { MAX_MEMBERS = 1000000 };

typedef struct {
    zip_t *archive;
    zip_uint64_t *members; // for each array, its index in the archive
} NpzFile;

typedef struct {
    const char *name;
    zip_file_t *file;
} ZipMember;

// What is wanted of a member after its header: one of these, or nothing.
typedef struct {
    const ReadRequest *columns;
    const ImageSink *images;
} Wanted;

static bool recognises(const Source *source) {
    return has_bytes(source->bytes, 0, SIGNATURE("PK\3\4")) || text_ends_with(source->path, ".npz");
}

static Status list_arrays(Source *source, NpzFile *npz, Error *error) {
    zip_int64_t total = zip_get_num_entries(npz->archive, 0);
    if (total > MAX_MEMBERS)
        return BAD_INPUT(error, "it holds more than the limit of %s",
                         format_count(MAX_MEMBERS, "array").text);
    const char **names = ARENA_NEW(&source->arena, const char *, total);
    npz->members = ARENA_NEW(&source->arena, zip_uint64_t, total);
    if (!names || !npz->members)
        return NO_MEMORY(error);
    int count = 0;
    for (zip_int64_t i = 0; i < total; i++) {
        const char *name = zip_get_name(npz->archive, i, 0);
        if (!name || !text_ends_with(name, MEMBER_ENDING))
            continue;
        npz->members[count] = i;
        names[count] = arena_copy(&source->arena, name, strlen(name) - strlen(MEMBER_ENDING));
        if (!names[count++])
            return NO_MEMORY(error);
    }
    source->names = (TextList){names, count};
    return count > 0 ? STATUS_OK : FAIL(error, "this is a zip archive without .npy arrays; unpack it first");
}

static Status open_file(Source *source, Error *error) {
    NpzFile *npz = source->state = ARENA_NEW(&source->arena, NpzFile, 1);
    if (!npz)
        return NO_MEMORY(error);
    TRY(unpack_open_zip(source->bytes, &npz->archive, error));
    return list_arrays(source, npz, error);
}

static void close_file(Source *source) {
    const NpzFile *npz = source->state;
    if (npz && npz->archive)
        zip_discard(npz->archive);
}

static Status refuse_member(const ZipMember *member, Error *error) {
    return FAIL(error, "'%s' cannot be unpacked; is it cut short or damaged?", member->name);
}

static Status read_member(void *context, void *bytes, size_t size, Error *error) {
    const ZipMember *member = context;
    return zip_fread(member->file, bytes, size) == (zip_int64_t)size ? STATUS_OK
                                                                     : refuse_member(member, error);
}

static Status read_wanted(ZipMember *member, uint64_t size, Wanted wanted, NpyHeader *header, Error *error) {
    ByteStream stream = {read_member, member, size};
    TRY(npy_read_header(stream, member->name, header, error));
    if (wanted.columns)
        TRY(npy_read_values(stream, header, wanted.columns, error));
    else if (wanted.images)
        TRY(npy_read_images(stream, header, *wanted.images, error));
    else
        return STATUS_OK;
    char beyond; // libzip compares the checksum only when it meets the end
    return zip_fread(member->file, &beyond, 1) == 0 ? STATUS_OK : refuse_member(member, error);
}

static Status visit(const Source *source, int array, Wanted wanted, NpyHeader *header, Error *error) {
    const NpzFile *npz = source->state;
    ZipMember member = {.name = source->names.items[array]};
    zip_stat_t facts;
    if (zip_stat_index(npz->archive, npz->members[array], 0, &facts) == 0)
        member.file = zip_fopen_index(npz->archive, npz->members[array], 0);
    if (!member.file)
        return FAIL(error, "'%s' cannot be unpacked: %s", member.name, zip_strerror(npz->archive));
    Status status = read_wanted(&member, facts.size, wanted, header, error);
    zip_fclose(member.file);
    return status;
}

static Status measure(Source *source, int array, ArrayShape *shape, Error *error) {
    NpyHeader header;
    TRY(visit(source, array, (Wanted){0}, &header, error));
    *shape = header.shape;
    return STATUS_OK;
}

static Status read_file(Source *source, const ReadRequest *request, Error *error) {
    NpyHeader header;
    return visit(source, request->array, (Wanted){.columns = request}, &header, error);
}

static Status read_images(Source *source, int array, ImageSink sink, Error *error) {
    NpyHeader header;
    return visit(source, array, (Wanted){.images = &sink}, &header, error);
}

const Format npz_format = {.recognises = recognises,
                           .open = open_file,
                           .measure = measure,
                           .read = read_file,
                           .read_images = read_images,
                           .close = close_file};
