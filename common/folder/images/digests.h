// The digests of a file's images, for which the file is read only once.
#ifndef UFM_FOLDER_IMAGES_DIGESTS_H
#define UFM_FOLDER_IMAGES_DIGESTS_H

#include "common/data/images.h"
#include "common/folder/images/cache.h"

// Set `cache` and zero the rest.
typedef struct {
    ImageCache cache;
    bool announced; // the user knows that images are being read
} DigestKeeper;

// The keeper must outlive the result.
ImageDigester digester_of(DigestKeeper *keeper);

#endif
