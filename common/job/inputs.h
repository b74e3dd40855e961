// What is known about a sweep's datasets and init files, apart from their numbers.
#ifndef UFM_JOB_INPUTS_H
#define UFM_JOB_INPUTS_H

#include "common/base/buffer.h"
#include "common/data/dataset.h"
#include "common/network/shape.h"

// All zero for a dataset of columns.
typedef struct {
    ImageSize stored, resized;
    uint64_t digest; // of the stored pixels, training rows first
} ImageInfo;

typedef struct {
    const char *name, *source, *test_source, *left_out; // the last two may be ""
    Schema schema;
    int rows[DATA_SPLITS];
    uint64_t digest;          // of all its samples
    uint64_t input_digest;    // of the inputs and the row counts
    uint64_t *target_digests; // of each target's column
    ImageInfo images;
    bool has_weights;
    const int *cuts; // as in Dataset
    int cut_count;
    TextList remarks;    // what was done to the data, and what is doubtful about it: a line each
    const char *reading; // how its tables were read; "" or NULL if there is nothing to say. It is not stored.
} DatasetInfo;

static inline bool dataset_has_images(const DatasetInfo *info) {
    return info->images.stored.height > 0;
}

static inline size_t dataset_pixel_bytes(const DatasetInfo *info) {
    return ((size_t)info->rows[SPLIT_TRAIN] + info->rows[SPLIT_TEST]) * image_bytes(info->images.stored);
}

typedef struct {
    const char *name; // as the sweep file wrote it
    Shape shape;
    uint64_t digest;
} InitInfo;

// The digest of some images is a chain over their own digests, so it needs no pixel to be read again.
uint64_t image_digest(const uint8_t *pixels, size_t size);
uint64_t image_chain_start(ImageSize size);
uint64_t image_chain_add(uint64_t chain, uint64_t digest);

// `resized` is zero to keep the stored size.
ImageInfo image_info(const Dataset *dataset, ImageSize resized);

// All of a dataset's info, copied into the arena but for the spec's name.
Status dataset_info_make(const DatasetSpec *spec, const Dataset *dataset, Arena *arena, DatasetInfo *info,
                         Error *error);

// Adds a remark that names the targets which are learnt as logarithms, if there are any.
Status dataset_info_remark_on_logarithms(Arena *arena, DatasetInfo *info, Error *error);

// Fills the row counts, `has_weights` and the digests, from the samples and the info's schema, cuts and
// images.
Status dataset_info_digest(const Samples *samples, Arena *arena, DatasetInfo *info, Error *error);
uint64_t init_digest(const Shape *shape, const float *weights);

// Decoded texts point into the reader's bytes. The version is that of the manifest.
enum { DATASET_INFO_VERSION = 3 };
void dataset_info_encode(const DatasetInfo *info, Buffer *out);
void dataset_info_decode(Reader *in, uint32_t version, Arena *arena, DatasetInfo *info);
void init_info_encode(const InitInfo *info, Buffer *out);
void init_info_decode(Reader *in, InitInfo *info);

#endif
