// The cache's copy of a dataset's pixels: a frame that says what it holds, padded to a page, and then the
// images of the training rows and of the test rows, as they were stored. Resizing is left to the engine, so
// every image_size shares one copy.
#ifndef UFM_FOLDER_IMAGES_PIXELS_H
#define UFM_FOLDER_IMAGES_PIXELS_H

#include "common/base/files.h"
#include "common/folder/images/cache.h"
#include "common/job/inputs.h"

#define PIXELS_ENDING ".pixels"

enum { PIXELS_START = 4096 };

FilePath pixels_path(const char *cache, const DatasetInfo *info);
void pixels_put_header(const DatasetInfo *info, Buffer *out);

// Checks the header and the size only. Unmap after a failure too.
Status pixels_map(const char *cache, const DatasetInfo *info, Mapping *mapping, Error *error);

// Also reads every pixel, unless the file is known to be sound and has not changed since.
// STATUS_BAD_INPUT means that it is missing or damaged.
Status pixels_verify(const ImageCache *cache, const DatasetInfo *info, Error *error);

// Remembers that the file is sound as it is now.
void pixels_vouch(const char *cache, const DatasetInfo *info);

// An output folder records which cache has each dataset's pixels. Trainers and later runs look there.
Status pixels_save_place(const char *folder, const DatasetInfo *info, const char *cache, Error *error);
Status pixels_load_place(const char *folder, const DatasetInfo *info, FilePath *cache, Error *error);

#endif
