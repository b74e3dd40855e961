#include "common/folder/images/digests.h"

#include "common/data/source.h"
#include "common/folder/images/memo.h"
#include "common/job/inputs.h"

typedef struct {
    const ImageCache *cache;
    uint64_t *digests;
    int64_t done, rows;
} Scan;

static Status digest_image(void *self, const uint8_t *pixels, size_t size, Error *error) {
    Scan *scan = self;
    if (scan->done == scan->rows)
        return BAD_INPUT(error, "it grew while it was being read; try again once it is complete");
    scan->digests[scan->done++] = image_digest(pixels, size);
    return scan->cache->attend(scan->cache->self, error);
}

static Status digest_array(void *self, Source *source, int array, int64_t rows, uint64_t *digests,
                           Error *error) {
    DigestKeeper *keeper = self;
    size_t size = sizeof *digests * (size_t)rows;
    Memo memo = memo_about(keeper->cache.folder, source->path, source->names.items[array]);
    if (memo_recall(&memo, digests, size))
        return STATUS_OK;
    if (!keeper->announced)
        tell_user("reading new or changed images, from %s on; their digests are kept in %s", source->path,
                  keeper->cache.folder);
    keeper->announced = true;
    Scan scan = {&keeper->cache, digests, 0, rows};
    TRY(source->format->read_images(source, array, (ImageSink){digest_image, &scan}, error));
    memo_keep(&memo, digests, size);
    return STATUS_OK;
}

ImageDigester digester_of(DigestKeeper *keeper) {
    return (ImageDigester){digest_array, keeper};
}
