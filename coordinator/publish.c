#include "coordinator/publish.h"

#include "common/base/signals.h"
#include "common/folder/folder.h"
#include "common/results/derive.h"
#include "common/results/file.h"
#include "coordinator/remote_trainers.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const double SLOWEST_BYTES_A_SECOND = 1e6;

static size_t file_size_bound(const Results *results) {
    enum { METADATA_AN_ARRAY = 2048 };
    size_t size = 0;
    for (int i = 0; i < results->count; i++)
        size += array_size(&results->arrays[i]) + METADATA_AN_ARRAY;
    return size;
}

// A write that fails on some ranks only can hang the others inside HDF5, and ROMIO aborts them all if it is
// refused a lock. So the room and a lock are tried first.
static Status rehearse(const char *path, size_t size, Error *error) {
    int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    Status status = STATUS_OK;
    if (descriptor < 0 || posix_fallocate(descriptor, 0, (off_t)size) != 0)
        status = FAIL(error, "there may be no room for %s", path);
    else if (fcntl(descriptor, F_SETLK, &(struct flock){.l_type = F_WRLCK}) != 0)
        status = FAIL_ERRNO(error, "cannot lock %s", path);
    if (descriptor >= 0)
        close(descriptor);
    unlink(path);
    return status;
}

static Status write_with_ranks(const char *path, const Results *results, Ranks *ranks, double silence_limit,
                               Error *error) {
    size_t size = file_size_bound(results);
    TRY(rehearse(path, size, error));
    double seconds = silence_limit + (double)size / SLOWEST_BYTES_A_SECOND;
    TRY(order_worker_ranks(ranks, (Message){ORDER_RESULTS, .amount = (int64_t)seconds + 1}, error));
    watchdog_set(seconds);
    Status status = results_write_together(path, results, error);
    watchdog_set(0);
    TRY(status);
    return results_verify(path, results, error);
}

static Status write_temporary(const char *folder, Results *results, Ranks *ranks, double silence_limit,
                              FilePath *path, Error *error) {
    int64_t *writers =
        results_add(results, (Array){"/", "writer_ranks", ROLE_ATTRIBUTE, .type = ARRAY_INTEGER});
    if (!writers)
        return NO_MEMORY(error);
    FilePath final = folder_path(path_absolute(folder).text, FOLDER_RESULTS);
    if (ranks) {
        *writers = ranks->size;
        *path = path_temporary(path_format("%s.shared", final.text).text);
        if (write_with_ranks(path->text, results, ranks, silence_limit, error) == STATUS_OK)
            return STATUS_OK;
        tell_user("note: rank 0 writes the results alone, as MPI-IO failed: %s", error->text);
        unlink(path->text);
    }
    *writers = 1;
    *path = path_temporary(final.text);
    return results_write_alone(path->text, results, error);
}

static bool describes_other_grid(const char *path, const Results *results) {
    Results earlier = {0};
    Error ignored;
    const Array *digest = results_read(path, true, &earlier, &ignored) == STATUS_OK
                              ? results_find(&earlier, "/", "grid_digest")
                              : NULL;
    bool other = !digest ||
                 strcmp(array_text(digest, 0), array_text(results_find(results, "/", "grid_digest"), 0)) != 0;
    results_free(&earlier);
    return other;
}

// A search that goes on only adds settings at the end of its sweep, so the new file has all of the earlier
// one.
static bool is_start_of_search(const char *path, const Manifest *manifest) {
    Results earlier = {0};
    Error ignored;
    const Array *text = manifest->ensemble && results_read(path, false, &earlier, &ignored) == STATUS_OK
                            ? results_find(&earlier, "/sweep", "text")
                            : NULL;
    size_t length = text ? strlen(array_text(text, 0)) : 0;
    bool is_start =
        text && strncmp(array_text(text, 0), manifest->text, length) == 0 && manifest->text[length];
    results_free(&earlier);
    return is_start;
}

// A second name keeps results.h5 in place until the new one replaces it; not every file system has those.
static Status keep_earlier_file(const char *folder, const char *path, const Manifest *manifest,
                                const Results *results, Error *error) {
    if (!path_exists(path) || !describes_other_grid(path, results) || is_start_of_search(path, manifest))
        return STATUS_OK;
    FilePath kept = folder_free_results_path(folder);
    if (link(path, kept.text) != 0 && rename(path, kept.text) != 0)
        return FAIL_ERRNO(error, "cannot keep the earlier results as %s", kept.text);
    tell_user("note: the earlier results file does not describe this grid, and is kept as %s", kept.text);
    return STATUS_OK;
}

Status publish_results(const Manifest *manifest, const HeldFolder *held, Ranks *ranks, double silence_limit,
                       Error *error) {
    Results results = {0};
    FilePath path = folder_path(held->folder, FOLDER_RESULTS), temporary = {""};
    Status status = results_derive(manifest, &held->journal.ledger, &results, error);
    if (status == STATUS_OK)
        status = write_temporary(held->folder, &results, ranks, silence_limit, &temporary, error);
    if (status == STATUS_OK)
        status = keep_earlier_file(held->folder, path.text, manifest, &results, error);
    if (status == STATUS_OK)
        status = file_publish(temporary.text, path.text, error);
    if (status != STATUS_OK)
        unlink(temporary.text);
    results_free(&results);
    return status;
}
