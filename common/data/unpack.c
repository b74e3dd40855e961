// libarchive does not compare gzip's checksum, so gzip goes to zlib. Zip goes to libzip, as .npz does.
#include "common/data/unpack.h"

#include "common/base/macros.h"
#include "common/data/foreign.h"
#include "common/data/signature.h"

#include <archive.h>
#include <limits.h>
#define ZLIB_CONST
#include <zlib.h>

#define UNPACK_IT "if it is sound, unpack it and name that file"

// Tables of numbers shrink 3 to 20 times. What passes both of these is taken for a decompression bomb.
enum { LARGEST_RATIO = 200, HARMLESS_BYTES = 100000000 };
enum { BLOCK = 1 << 16, GZIP_WINDOW = MAX_WBITS + 16 };

bool unpack_is_bomb(uint64_t size, uint64_t packed_size) {
    return size > HARMLESS_BYTES && size / LARGEST_RATIO > packed_size;
}

static Status check_size(uint64_t size, uint64_t packed_size, Error *error) {
    if (size > MAX_HELD_BYTES)
        return BAD_INPUT(error, "it unpacks to more than the limit of %s; " UNPACK_IT,
                         format_bytes(MAX_HELD_BYTES).text);
    if (unpack_is_bomb(size, packed_size))
        return BAD_INPUT(error, "it unpacks to more than %s, and %d times its size; " UNPACK_IT,
                         format_bytes(HARMLESS_BYTES).text, LARGEST_RATIO);
    return STATUS_OK;
}

static Status keep_block(Buffer *out, const char *block, size_t size, uint64_t packed_so_far, Error *error) {
    TRY(check_size(out->size + size, packed_so_far, error));
    buffer_put(out, block, size);
    return out->failed ? NO_MEMORY(error) : STATUS_OK;
}

static Status refuse_damage(const char *reason, Error *error) {
    return FAIL(error, "it cannot be unpacked (%s); is it cut short or damaged?",
                reason ? reason : "it ends early");
}

// Fills the block as far as it can, and moves `packed` on. Returns zlib's code.
static int inflate_block(z_stream *stream, Reader *packed, char *block) {
    stream->next_in = (const Bytef *)packed->bytes;
    stream->avail_in = (uInt)MIN(packed->size, UINT_MAX);
    stream->next_out = (Bytef *)block;
    stream->avail_out = BLOCK;
    int code = inflate(stream, Z_NO_FLUSH);
    read_bytes(packed, (size_t)((const char *)stream->next_in - packed->bytes));
    return code;
}

bool unpack_is_sound(Reader packed, size_t most) {
    char block[BLOCK];
    z_stream stream = {0};
    int code = inflateInit(&stream);
    while (code == Z_OK && stream.total_out <= most)
        code = inflate_block(&stream, &packed, block);
    inflateEnd(&stream);
    return code == Z_STREAM_END;
}

// Tapes and block devices pad a file with them.
static void skip_zeros(Reader *packed) {
    while (packed->size > 0 && packed->bytes[0] == 0)
        read_bytes(packed, 1);
}

// Several streams may follow each other, as bgzip and `cat` leave them.
static Status unpack_gzip(Reader file, Buffer *out, Error *error) {
    char block[BLOCK];
    Reader packed = file;
    z_stream stream = {0};
    Status status = inflateInit2(&stream, GZIP_WINDOW) == Z_OK ? STATUS_OK : NO_MEMORY(error);
    for (int code = Z_OK; status == STATUS_OK && (code == Z_OK || packed.size > 0);) {
        code = inflate_block(&stream, &packed, block);
        status = code == Z_OK || code == Z_STREAM_END
                     ? keep_block(out, block, BLOCK - stream.avail_out, file.size - packed.size, error)
                     : refuse_damage(stream.msg, error);
        if (code == Z_STREAM_END) {
            inflateReset(&stream);
            skip_zeros(&packed);
        }
    }
    inflateEnd(&stream);
    return status;
}

static Status drain_archive(struct archive *archive, Reader packed, Buffer *out, Error *error) {
    char block[BLOCK];
    struct archive_entry *entry;
    archive_read_support_filter_bzip2(archive);
    archive_read_support_filter_lzma(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_zstd(archive);
    archive_read_support_format_raw(archive);
    if (archive_read_open_memory(archive, packed.bytes, packed.size) != ARCHIVE_OK ||
        archive_read_next_header(archive, &entry) != ARCHIVE_OK || archive_filter_count(archive) < 2)
        return refuse_damage(archive_error_string(archive), error);
    la_ssize_t size;
    while ((size = archive_read_data(archive, block, BLOCK)) > 0)
        TRY(keep_block(out, block, (size_t)size, (uint64_t)archive_filter_bytes(archive, -1), error));
    read_bytes(&packed, (size_t)archive_filter_bytes(archive, -1));
    skip_zeros(&packed);
    return size == 0 && packed.size == 0 ? STATUS_OK : refuse_damage(archive_error_string(archive), error);
}

static Status unpack_stream(Reader file, Buffer *out, Error *error) {
    struct archive *archive = archive_read_new();
    Status status = archive ? drain_archive(archive, file, out, error) : NO_MEMORY(error);
    archive_read_free(archive);
    return status;
}

// libarchive refuses a window of over 128 MB, and `zstd --long=31` on a pipe declares 2 GB however short its
// input is. The window only bounds how far back a match may lie, so a frame that needs less reads the same
// under the smaller one, and a frame that needs more fails.
static Status unpack_zstd(Reader file, Buffer *out, Error *error) {
    enum { FLAGS_AT = 4, WINDOW_AT, HAS_NO_WINDOW = 0x20, LARGEST_WINDOW = (27 - 10) << 3 };
    Buffer narrowed = {0};
    const unsigned char *bytes = (const unsigned char *)file.bytes;
    if (file.size > WINDOW_AT && !(bytes[FLAGS_AT] & HAS_NO_WINDOW) && bytes[WINDOW_AT] > LARGEST_WINDOW) {
        buffer_put(&narrowed, file.bytes, file.size);
        if (narrowed.failed)
            return NO_MEMORY(error);
        narrowed.bytes[WINDOW_AT] = (char)LARGEST_WINDOW;
    }
    Status status = unpack_stream(narrowed.size ? buffer_reader(&narrowed) : file, out, error);
    if (status == STATUS_FAILURE && (narrowed.size || strstr(error->text, "too much memory")))
        error_write(error,
                    "it needs more than 128 MB of history to unpack; unpack it with zstd -d --long=31");
    buffer_free(&narrowed);
    return status;
}

static Status unpack_member(zip_t *archive, zip_uint64_t index, size_t packed_size, Buffer *out,
                            Error *error) {
    zip_stat_t facts;
    zip_file_t *file =
        zip_stat_index(archive, index, 0, &facts) == 0 ? zip_fopen_index(archive, index, 0) : NULL;
    if (!file)
        return FAIL(error, "it cannot be unpacked (%s); unpack it with unzip", zip_strerror(archive));
    char block[BLOCK];
    zip_int64_t size = 0;
    Status status = check_size(facts.size, packed_size, error);
    while (status == STATUS_OK && out->size <= facts.size && (size = zip_fread(file, block, BLOCK)) > 0)
        status = keep_block(out, block, (size_t)size, packed_size, error);
    if (status == STATUS_OK && (size != 0 || out->size != facts.size))
        status = refuse_damage(size < 0 ? zip_file_strerror(file) : "its size is wrong", error);
    zip_fclose(file);
    return status;
}

// Folders and hidden files, such as those that macOS adds, do not count.
static Status unpack_only_member(Reader file, const char *path, zip_t *archive, Buffer *out, Error *error) {
    zip_int64_t files = 0, last = 0;
    for (zip_int64_t i = 0; i < zip_get_num_entries(archive, 0); i++) {
        const char *name = zip_get_name(archive, i, 0);
        if (name && !text_ends_with(name, "/") && path_file_name(name)[0] != '.') {
            TRY(foreign_refuse_member(path, name, error));
            files++;
            last = i;
        }
    }
    if (files != 1)
        return FAIL(error, "this zip archive holds %s; unpack it with unzip, and name the data file",
                    format_count((double)files, "file").text);
    return unpack_member(archive, last, file.size, out, error);
}

static bool holds_arrays(zip_t *archive) {
    for (zip_int64_t i = 0; i < zip_get_num_entries(archive, 0); i++) {
        const char *name = zip_get_name(archive, i, 0);
        if (name && text_ends_with(name, ".npy"))
            return true;
    }
    return false;
}

static Status unpack_zip(Reader file, const char *path, Buffer *out, bool *is_packed, Error *error) {
    zip_t *archive;
    TRY(unpack_open_zip(file, &archive, error));
    *is_packed = !holds_arrays(archive);
    Status status = *is_packed ? unpack_only_member(file, path, archive, out, error) : STATUS_OK;
    zip_discard(archive);
    return status;
}

Status unpack_open_zip(Reader bytes, zip_t **archive, Error *error) {
    zip_source_t *content = zip_source_buffer_create(bytes.bytes, bytes.size, 0, NULL);
    if (!content)
        return NO_MEMORY(error);
    *archive = zip_open_from_source(content, ZIP_RDONLY, NULL);
    if (*archive)
        return STATUS_OK;
    zip_source_free(content);
    return FAIL(error, "it does not open as a zip archive; is it cut short or damaged?");
}

Status unpack(Reader file, const char *path, Buffer *out, bool *is_packed, Error *error) {
    *is_packed = true;
    if (has_bytes(file, 0, SIGNATURE("\x1f\x8b")))
        return unpack_gzip(file, out, error);
    if (has_bytes(file, 0, SIGNATURE("\x28\xb5\x2f\xfd")))
        return unpack_zstd(file, out, error);
    if (has_bytes(file, 0, SIGNATURE("\3757zXZ")) || has_bytes(file, 0, SIGNATURE("\x5d\0\0")) || // xz, lzma
        has_bytes(file, 0, SIGNATURE("\x50\x2a\x4d\x18")) ||                                      // pzstd
        (has_bytes(file, 0, SIGNATURE("BZh")) && has_bytes(file, 4, SIGNATURE("1AY&SY"))))
        return unpack_stream(file, out, error);
    if (has_bytes(file, 0, SIGNATURE("PK\3\4")) || has_bytes(file, 0, SIGNATURE("PK\5\6")))
        return unpack_zip(file, path, out, is_packed, error);
    *is_packed = false;
    return STATUS_OK;
}
