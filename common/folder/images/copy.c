// Each data file is read once from front to back, since compressed arrays cannot seek, and each of its images
// is written where its row belongs. Every image is held against its digest on the way, so the copy has
// exactly the pixels that the job ids were made from.
#include "common/folder/images/copy.h"

#include "common/base/clock.h"
#include "common/data/image_file.h"
#include "common/folder/images/memo.h"
#include "common/folder/images/pixels.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

static const double ABANDONED_AFTER_SECONDS = 900;

typedef struct {
    ImageRef image;
    size_t position; // in the copy
} Placement;

typedef struct {
    const ImageCache *cache;
    ImageSize size;
    FilePath temporary;
    int descriptor;
    const Placement *next, *end; // those left of the file in hand
    int row;                     // of that file
} Copier;

static int compare_placements(const void *a, const void *b) {
    const ImageRef *first = &((const Placement *)a)->image, *second = &((const Placement *)b)->image;
    return first->file != second->file ? first->file - second->file : first->row - second->row;
}

// In the order of the files, from malloc.
static Placement *place_images(const DatasetInfo *info, const ImageList *images, size_t *count) {
    Placement *placements =
        malloc(sizeof *placements * ((size_t)info->rows[SPLIT_TRAIN] + info->rows[SPLIT_TEST]));
    if (!placements)
        return NULL;
    *count = 0;
    for (Split split = 0; split < DATA_SPLITS; split++)
        for (int row = 0; row < info->rows[split]; row++, ++*count)
            placements[*count] = (Placement){images->refs[split][row], *count};
    qsort(placements, *count, sizeof *placements, compare_placements);
    return placements;
}

static Status write_at(const Copier *copier, size_t offset, Reader bytes, Error *error) {
    if (lseek(copier->descriptor, (off_t)offset, SEEK_SET) < 0)
        return FAIL_ERRNO(error, "cannot write %s", copier->temporary.text);
    return file_write_all(copier->descriptor, copier->temporary.text, bytes, error);
}

static Status copy_image(void *self, const uint8_t *pixels, size_t size, Error *error) {
    Copier *copier = self;
    const Placement *next = copier->next;
    if (next < copier->end && next->image.row == copier->row) {
        if (image_digest(pixels, size) != next->image.digest)
            return BAD_INPUT(error, IMAGES_CHANGED);
        TRY(write_at(copier, PIXELS_START + next->position * size,
                     (Reader){(const char *)pixels, size, false}, error));
        copier->next++;
    }
    copier->row++;
    return copier->cache->attend(copier->cache->self, error);
}

static Status copy_file(Copier *copier, ImageFile file, Error *error) {
    copier->row = 0;
    Status status = image_file_read(file, copier->size, (ImageSink){copy_image, copier}, error);
    if (status == STATUS_OK && copier->next != copier->end)
        status = BAD_INPUT(error, "%s: " IMAGES_CHANGED, file.path);
    if (status == STATUS_BAD_INPUT || status == STATUS_FAILURE) { // the remembered digests may be at fault
        Memo memo = memo_about(copier->cache->folder, file.path, file.array);
        memo_forget(&memo);
    }
    return status;
}

static Status write_copy(Copier *copier, const DatasetInfo *info, const ImageList *images, Error *error) {
    Buffer header = {0};
    pixels_put_header(info, &header);
    size_t count = 0;
    Placement *placements = place_images(info, images, &count);
    Status status = placements ? write_at(copier, 0, buffer_reader(&header), error) : NO_MEMORY(error);
    for (size_t first = 0, end = 0; first < count && status == STATUS_OK; first = end) {
        while (end < count && placements[end].image.file == placements[first].image.file)
            end++;
        copier->next = placements + first;
        copier->end = placements + end;
        status = copy_file(copier, images->files[placements[first].image.file], error);
    }
    free(placements);
    buffer_free(&header);
    return status;
}

// A run that is killed while it copies leaves a large file behind.
static void remove_abandoned_copies(const char *cache) {
    Arena arena = {0};
    TextList names;
    Error ignored;
    folder_list(cache, &arena, &names, &ignored);
    for (int i = 0; i < names.count; i++) {
        FilePath path = path_format("%s/%s", cache, names.items[i]);
        struct stat facts;
        if (strstr(names.items[i], PIXELS_ENDING ".") && text_ends_with(path.text, TEMPORARY_ENDING) &&
            stat(path.text, &facts) == 0 &&
            clock_calendar() - (double)facts.st_mtime > ABANDONED_AFTER_SECONDS)
            unlink(path.text);
    }
    arena_free(&arena);
}

static Status make_room(const char *cache, double bytes, Error *error) {
    TRY(folder_make(cache, error));
    remove_abandoned_copies(cache);
    struct statvfs disk;
    if (statvfs(cache, &disk) != 0 || disk.f_blocks == 0)
        return STATUS_OK;
    double room = (double)disk.f_bavail * (double)disk.f_frsize;
    if (room < bytes)
        return FAIL(error, "they take %s, and %s has only %s free", format_bytes(bytes).text, cache,
                    format_bytes(room).text);
    return STATUS_OK;
}

// Runs on several nodes may make one copy at once, so the temporary name has the host as well.
static Status open_temporary(Copier *copier, const char *path, double bytes, Error *error) {
    TRY(make_room(copier->cache->folder, bytes, error));
    char host[64] = "";
    gethostname(host, sizeof host - 1);
    copier->temporary = path_temporary(path_format("%s.%s", path, host).text);
    copier->descriptor = open(copier->temporary.text, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    return copier->descriptor >= 0 ? STATUS_OK : FAIL_ERRNO(error, "cannot write %s", path);
}

Status pixels_copy(const ImageCache *cache, const DatasetInfo *info, const ImageList *images, Error *error) {
    FilePath path = pixels_path(cache->folder, info);
    Copier copier = {.cache = cache, .size = images->size};
    if (open_temporary(&copier, path.text, (double)dataset_pixel_bytes(info), error) != STATUS_OK)
        return BAD_INPUT(error, "%s; choose another folder with --cache-dir", error->text);
    Status status = write_copy(&copier, info, images, error);
    if (close(copier.descriptor) != 0 && status == STATUS_OK)
        status = FAIL_ERRNO(error, "cannot write %s", path.text);
    if (status == STATUS_OK)
        status = file_publish(copier.temporary.text, path.text, error);
    if (status == STATUS_OK)
        pixels_vouch(cache->folder, info);
    else
        unlink(copier.temporary.text);
    return status;
}
