#ifndef UFM_DATA_IMAGE_FILE_H
#define UFM_DATA_IMAGE_FILE_H

#include "common/data/images.h"

// Reads all of the file's images, which were of `size` when it was listed.
Status image_file_read(ImageFile file, ImageSize size, ImageSink sink, Error *error);

#endif
