// Makes the cache's copy of a dataset's pixels.
#ifndef UFM_FOLDER_IMAGES_COPY_H
#define UFM_FOLDER_IMAGES_COPY_H

#include "common/folder/images/cache.h"
#include "common/job/inputs.h"

// Replaces any earlier copy atomically. A data file that has changed since it was listed is STATUS_BAD_INPUT.
Status pixels_copy(const ImageCache *cache, const DatasetInfo *info, const ImageList *images, Error *error);

#endif
