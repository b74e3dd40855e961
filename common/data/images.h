// A dataset of images is loaded as a list of where each image lies, since the pixels may not fit in memory.
#ifndef UFM_DATA_IMAGES_H
#define UFM_DATA_IMAGES_H

#include "common/base/error.h"
#include "common/network/shape.h"
#include "common/network/training.h"

#include <stdbool.h>
#include <stdint.h>

#define IMAGES_CHANGED "it has changed since its images were listed; run the command again"

struct Source;

static inline size_t image_bytes(ImageSize size) {
    return (size_t)size.height * size.width * IMAGE_CHANNELS;
}

static inline bool image_size_equal(ImageSize a, ImageSize b) {
    return a.height == b.height && a.width == b.width;
}

// Takes the images of an array one by one, in order.
typedef struct {
    Status (*take)(void *self, const uint8_t *pixels, size_t size, Error *error);
    void *self;
} ImageSink;

typedef struct {
    const char *path, *array;
} ImageFile;

typedef struct {
    uint64_t digest; // of its pixels; zero if there was no digester
    int file, row;
} ImageRef;

typedef struct {
    ImageSize size; // zero in a dataset without images
    const ImageFile *files;
    int file_count;
    const ImageRef *refs[DATA_SPLITS]; // one for each row
} ImageList;

// Gives the digest of each of an array's images. It fails as a Format's reader does, so that a file with
// damaged pixels is found while the dataset is loaded.
typedef struct ImageDigester {
    Status (*digest)(void *self, struct Source *source, int array, int64_t rows, uint64_t *digests,
                     Error *error);
    void *self;
} ImageDigester;

#endif
