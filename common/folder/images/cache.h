// The cache of image datasets: a folder that every node sees, and whose files can all be made again.
//   <hash>.memo      what was learnt by reading a file, valid for as long as that file stays the same
//   <digest>.pixels  a dataset's images in the order of its rows, which trainers map
// Each file is named by what it depends on and appears by a rename, so runs may share the folder.
#ifndef UFM_FOLDER_IMAGES_CACHE_H
#define UFM_FOLDER_IMAGES_CACHE_H

#include "common/base/error.h"

typedef struct {
    const char *folder;
    // Called between images, since a pass over a large set takes minutes. Its failure ends the pass.
    Status (*attend)(void *self, Error *error);
    void *self;
} ImageCache;

#endif
