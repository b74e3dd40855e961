// A sweep made ready to run: its grid expanded, its data read, and every job checked and given its id.
#ifndef UFM_COORDINATOR_PLAN_PLAN_H
#define UFM_COORDINATOR_PLAN_PLAN_H

#include "common/base/files.h"
#include "common/job/manifest.h"
#include "common/model/model.h"
#include "common/sweep/sweep.h"

// Where the digests and the pixels of images are kept, and how long reading them may go on.
typedef struct {
    FilePath folder;
    bool given;      // by the user; else the folder is the default
    double deadline; // on clock_now
} CacheChoice;

// STATUS_RESUMABLE after a stop signal or the deadline.
Status cache_choice_check_stop(const CacheChoice *choice, Error *error);

// A dataset that has been read and described once, for many sweeps.
typedef struct {
    DatasetInfo info;
    Samples samples;
    Spectrum spectrum;
} LoadedDataset;

typedef struct {
    Manifest manifest;
    bool stored; // it came from an output folder, so only the manifest is filled
    Sweep sweep;
    const LoadedDataset *loaded; // or NULL
    CacheChoice cache;
    Arena data;
    Samples *samples;  // one for each of the manifest's datasets
    Model *inits;      // and for each of its init files
    ImageList *images; // for each dataset; without images, its size is zero
} Plan;

// `source` is a sweep file or an output folder. Nothing is written but digests, in the cache. Free the plan
// after a failure too.
Status plan_make(const char *source, TextList overrides, const CacheChoice *cache, Plan *plan, Error *error);

// Of a sweep file's text, whose one dataset is `loaded`. It tells the user nothing about the data.
Status plan_make_on(const LoadedDataset *loaded, const char *path, Reader text, TextList overrides,
                    Plan *plan, Error *error);

// Copies the samples, the init weights and the manifest into the folder, and lets go of the first two
// unless there are images, whose lists are still needed.
Status plan_store(Plan *plan, const char *folder, Error *error);
void plan_free(Plan *plan);

#endif
