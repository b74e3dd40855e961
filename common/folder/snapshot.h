// A dataset's samples, copied into the output folder. Trainers map this copy: they parse nothing, share its
// pages, and train on exactly the rows that the ids were made from, whatever becomes of the data file.
// The pixels of images are too large for that, and are mapped from the cache.
#ifndef UFM_FOLDER_SNAPSHOT_H
#define UFM_FOLDER_SNAPSHOT_H

#include "common/base/files.h"
#include "common/job/inputs.h"

typedef struct {
    Mapping mapping, pixels;
    uint64_t digest;
    Samples samples;
} Snapshot;

// Does nothing if the folder has a sound copy already.
Status snapshot_save(const char *folder, const DatasetInfo *info, const Samples *samples, Error *error);

// Close it after a failure too.
Status snapshot_open(const char *folder, const DatasetInfo *info, Snapshot *snapshot, Error *error);
Status snapshot_open_cells(const char *folder, const DatasetInfo *info, Snapshot *snapshot,
                           Error *error); // no pixels
void snapshot_close(Snapshot *snapshot);

#endif
