#include "common/folder/images/pixels.h"

#include "common/folder/folder.h"
#include "common/folder/frame.h"
#include "common/folder/images/memo.h"
#include "common/job/hash.h"

#define TOPIC "sound"

FilePath pixels_path(const char *cache, const DatasetInfo *info) {
    return path_format("%s/%s" PIXELS_ENDING, cache, format_hash(info->images.digest).text);
}

void pixels_put_header(const DatasetInfo *info, Buffer *out) {
    size_t start = frame_begin(out);
    buffer_put_u64(out, info->images.digest);
    buffer_put_u64(out, (uint64_t)info->images.stored.height);
    buffer_put_u64(out, (uint64_t)info->images.stored.width);
    frame_end(out, start, FRAME_PIXELS);
}

Status pixels_map(const char *cache, const DatasetInfo *info, Mapping *mapping, Error *error) {
    FilePath path = pixels_path(cache, info);
    TRY(file_map(path.text, mapping, error));
    Reader file = mapping_reader(mapping), header;
    TRY_IN(frame_take(&file, FRAME_PIXELS, &header, error), error, "%s", path.text);
    if (read_u64(&header) != info->images.digest || mapping->size != PIXELS_START + dataset_pixel_bytes(info))
        return FAIL(error, "%s: it is damaged or cut short", path.text);
    return STATUS_OK;
}

static Status digest_pixels(const ImageCache *cache, ImageSize size, const Mapping *mapping, uint64_t *digest,
                            Error *error) {
    const uint8_t *bytes = mapping->address;
    *digest = image_chain_start(size);
    for (size_t at = PIXELS_START; at < mapping->size; at += image_bytes(size)) {
        *digest = image_chain_add(*digest, image_digest(bytes + at, image_bytes(size)));
        TRY(cache->attend(cache->self, error));
    }
    return STATUS_OK;
}

static Status verify_mapped(const ImageCache *cache, const DatasetInfo *info, const Mapping *mapping,
                            Error *error) {
    FilePath path = pixels_path(cache->folder, info);
    Memo memo = memo_about(cache->folder, path.text, TOPIC);
    uint64_t digest;
    if (memo_recall(&memo, &digest, sizeof digest))
        return STATUS_OK;
    TRY(digest_pixels(cache, info->images.stored, mapping, &digest, error));
    if (digest != info->images.digest)
        return BAD_INPUT(error, "%s: it is damaged", path.text);
    memo_keep(&memo, &digest, sizeof digest);
    return STATUS_OK;
}

Status pixels_verify(const ImageCache *cache, const DatasetInfo *info, Error *error) {
    Mapping mapping;
    Status status = pixels_map(cache->folder, info, &mapping, error) == STATUS_OK
                        ? verify_mapped(cache, info, &mapping, error)
                        : STATUS_BAD_INPUT;
    file_unmap(&mapping);
    return status;
}

void pixels_vouch(const char *cache, const DatasetInfo *info) {
    Memo memo = memo_about(cache, pixels_path(cache, info).text, TOPIC);
    memo_keep(&memo, &info->images.digest, sizeof info->images.digest);
}

static FilePath place_path(const char *folder, const DatasetInfo *info) {
    return path_format("%s/" FOLDER_INPUTS "/%s.place", folder, format_hash(info->images.digest).text);
}

Status pixels_save_place(const char *folder, const DatasetInfo *info, const char *cache, Error *error) {
    Buffer out = {0};
    size_t start = frame_begin(&out);
    buffer_put_text(&out, path_absolute(cache).text);
    frame_end(&out, start, FRAME_PLACE);
    Reader content = buffer_reader(&out);
    Status status = file_replace(place_path(folder, info).text, &content, 1, error);
    buffer_free(&out);
    return status;
}

Status pixels_load_place(const char *folder, const DatasetInfo *info, FilePath *cache, Error *error) {
    FilePath path = place_path(folder, info);
    Mapping mapping;
    TRY(file_map(path.text, &mapping, error));
    Reader file = mapping_reader(&mapping), in;
    Status status = frame_take(&file, FRAME_PLACE, &in, error);
    if (status == STATUS_OK)
        *cache = path_format("%s", read_text(&in));
    file_unmap(&mapping);
    TRY_IN(status, error, "%s", path.text);
    return STATUS_OK;
}
