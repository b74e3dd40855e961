// A dataset whose jobs are all finished needs no pixels, so a complete sweep never fills the cache again.
#include "coordinator/images.h"

#include "common/folder/images/copy.h"
#include "common/folder/images/pixels.h"
#include "coordinator/plan/backlog.h"

typedef struct {
    const Plan *plan;
    HeldFolder *held;
    Progress progress; // for `status`, which reads it from the lease
} Provider;

static Status attend(void *self, Error *error) {
    Provider *provider = self;
    TRY(lease_beat(&provider->held->lease, &provider->progress, error));
    return cache_choice_check_stop(&provider->plan->cache, error);
}

static Status renew_copy(const Plan *plan, int dataset, const ImageCache *cache, Error *error) {
    const DatasetInfo *info = &plan->manifest.datasets[dataset];
    if (plan->stored)
        return BAD_INPUT(
            error, "%s; running the sweep file makes the copy again, or --cache-dir says where it is now",
            error->text);
    if (path_exists(pixels_path(cache->folder, info).text))
        tell_user("note: %s", error->text);
    tell_user("copying the images of '%s' (%s) to %s", info->name,
              format_bytes((double)dataset_pixel_bytes(info)).text, cache->folder);
    return pixels_copy(cache, info, &plan->images[dataset], error);
}

// Unless the user names a cache, that of the last run is used while it exists.
static Status provide_dataset(Provider *provider, int dataset, Error *error) {
    const Plan *plan = provider->plan;
    const DatasetInfo *info = &plan->manifest.datasets[dataset];
    const char *folder = provider->held->folder;
    FilePath earlier;
    bool as_before = !plan->cache.given && pixels_load_place(folder, info, &earlier, error) == STATUS_OK &&
                     path_is_folder(earlier.text);
    ImageCache cache = {as_before ? earlier.text : plan->cache.folder.text, attend, provider};
    Status status = pixels_verify(&cache, info, error);
    TRY(status == STATUS_BAD_INPUT ? renew_copy(plan, dataset, &cache, error) : status);
    return pixels_save_place(folder, info, cache.folder, error);
}

static bool is_needed(const Manifest *manifest, const Scheduler *queue, int dataset) {
    for (int i = 0; i < queue->count; i++)
        if (manifest_value(manifest, queue->heap[i].row, KEY_DATASET) == dataset)
            return true;
    return false;
}

static Status provide_needed(Provider *provider, const Scheduler *queue, Error *error) {
    const Manifest *manifest = &provider->plan->manifest;
    for (int i = 0; i < manifest->dataset_count; i++)
        if (dataset_has_images(&manifest->datasets[i]) && is_needed(manifest, queue, i))
            TRY_IN(provide_dataset(provider, i, error), error, "the images of '%s'",
                   manifest->datasets[i].name);
    return STATUS_OK;
}

Status images_provide(const Plan *plan, HeldFolder *held, bool save_models, Error *error) {
    if (!manifest_has_images(&plan->manifest))
        return STATUS_OK;
    Provider provider = {plan, held, held->lease.holder.progress};
    Scheduler queue = {0};
    Status status = backlog_queue(NO_HALVING(&plan->manifest, &held->journal.ledger),
                                  save_models ? held->folder : NULL, &queue, error);
    if (status == STATUS_OK)
        status = provide_needed(&provider, &queue, error);
    scheduler_free(&queue);
    return status;
}
