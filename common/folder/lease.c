// A run takes the number after the highest one there, so of two that find the same dead holder only one wins.
// The numbered folder is filled under another name and renamed, so it is never seen without its file.
#include "common/folder/lease.h"

#include "common/base/clock.h"
#include "common/base/command.h"
#include "common/base/macros.h"
#include "common/folder/folder.h"
#include "common/folder/frame.h"
#include "common/job/hash.h"

#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const double BEAT_SECONDS = 1;
static const double STALE_SECONDS = 180; // beyond NFS's caching of attributes, and a fair skew of clocks

enum { SMALL_FILE = 65536 };

static uint64_t process_table(void) {
    Buffer identity = {0};
    Error ignored;
    struct stat names = {0};
    file_read("/proc/sys/kernel/random/boot_id", SMALL_FILE, &identity, &ignored);
    stat("/proc/self/ns/pid", &names);
    uint64_t hash = hash_bytes(names.st_ino, identity.bytes, identity.size);
    buffer_free(&identity);
    return hash;
}

// Zero if the process is gone, or dead and not yet reaped.
static uint64_t process_start(int process) {
    enum { FIELDS_FROM_STATE_TO_START = 19 };
    Buffer status = {0};
    Error ignored;
    file_read(path_format("/proc/%d/stat", process).text, SMALL_FILE, &status, &ignored);
    const char *field = strrchr(buffer_text(&status), ')');
    field = field && field[1] && !strchr("ZX", field[2]) ? field + 1 : NULL;
    for (int i = 0; field && i < FIELDS_FROM_STATE_TO_START; i++)
        field = strchr(field + 1, ' ');
    uint64_t start = field ? strtoull(field, NULL, 10) + 1 : 0;
    buffer_free(&status);
    return start;
}

static Holder this_process(void) {
    Holder holder = {.process = (int)getpid(),
                     .process_table = process_table(),
                     .beat_at = clock_calendar(),
                     .slurm_restarts = (int)strtol(environment_text("SLURM_RESTART_COUNT"), NULL, 10),
                     .progress = {.steps_per_second = NAN, .seconds_left = NAN}};
    holder.process_start = process_start(holder.process);
    gethostname(holder.host, sizeof holder.host - 1);
    snprintf(holder.slurm_job, sizeof holder.slurm_job, "%s", environment_text("SLURM_JOB_ID"));
    snprintf(holder.slurm_cluster, sizeof holder.slurm_cluster, "%s", environment_text("SLURM_CLUSTER_NAME"));
    return holder;
}

static bool is_same_process(const Holder *a, const Holder *b) {
    return a->process == b->process && a->process_table == b->process_table;
}

static bool is_alive(const Holder *holder, const Holder *me, JobHasEnded has_ended) {
    bool same_host = strcmp(holder->host, me->host) == 0;
    bool hidden =
        !path_exists(path_format("/proc/%d", holder->process).text) && getpgid(holder->process) >= 0;
    if (same_host && holder->process_table == me->process_table && !hidden)
        return process_start(holder->process) == holder->process_start;
    if (me->beat_at - holder->beat_at > STALE_SECONDS)
        return false;
    if (!holder->slurm_job[0])
        return true;
    if (strcmp(holder->slurm_job, me->slurm_job) == 0 &&
        strcmp(holder->slurm_cluster, me->slurm_cluster) == 0)
        return holder->slurm_restarts == me->slurm_restarts;
    return !has_ended(holder->slurm_cluster, holder->slurm_job);
}

// A frame of its own follows the holder's, so that who holds the folder is read without it.
static void encode_live_jobs(const Progress *progress, Buffer *out) {
    if (progress->live_count == 0)
        return;
    size_t start = frame_begin(out);
    buffer_put_count(out, (uint64_t)progress->live_count);
    for (const LiveJob *job = progress->live; job < progress->live + progress->live_count; job++) {
        buffer_put_count(out, (uint64_t)job->row);
        buffer_put_u64(out, job->id);
        buffer_put_count(out, (uint64_t)job->step);
        buffer_put(out, job->mse, sizeof job->mse);
    }
    frame_end(out, start, FRAME_TRAINING);
}

static void decode_live_jobs(Reader file, Progress *progress) {
    Reader in;
    Error ignored;
    if (frame_take(&file, FRAME_TRAINING, &in, &ignored) != STATUS_OK)
        return;
    int count = read_int(&in, MAX_LIVE_JOBS);
    for (LiveJob *job = progress->live; job < progress->live + count; job++) {
        job->row = read_int(&in, INT_MAX);
        job->id = read_u64(&in);
        job->step = (int64_t)read_count(&in, INT64_MAX);
        read_into(&in, job->mse, sizeof job->mse);
    }
    progress->live_count = in.failed ? 0 : count;
}

static void encode_holder(const Holder *holder, Buffer *out) {
    const Progress *progress = &holder->progress;
    size_t start = frame_begin(out);
    buffer_put_text(out, holder->host);
    buffer_put_text(out, holder->slurm_job);
    buffer_put_text(out, holder->slurm_cluster);
    int counts[] = {holder->process, holder->slurm_restarts, progress->training, progress->trainers,
                    progress->busy_trainers};
    for (int i = 0; i < COUNT_OF(counts); i++)
        buffer_put_count(out, (uint64_t)MAX(counts[i], 0));
    buffer_put_u64(out, holder->process_table);
    buffer_put_u64(out, holder->process_start);
    double reals[] = {holder->beat_at, progress->fraction, progress->steps_per_second,
                      progress->seconds_left};
    buffer_put(out, reals, sizeof reals);
    buffer_put_text(out, holder->folder.text); // last, as readers pass over what follows their fields
    frame_end(out, start, FRAME_LEASE);
    encode_live_jobs(progress, out);
}

// Of a holder that writes a newer format, only the time of its last heartbeat is known.
static bool describe_newer_holder(const char *path, Holder *holder) {
    struct stat facts;
    if (stat(path, &facts) != 0)
        return false;
    *holder = (Holder){.beat_at = (double)facts.st_mtime,
                       .progress = {.steps_per_second = NAN, .seconds_left = NAN}};
    return true;
}

static bool decode_holder(const char *path, Reader file, Holder *holder) {
    Reader in;
    Error ignored;
    Status status = frame_take(&file, FRAME_LEASE, &in, &ignored);
    if (status != STATUS_OK)
        return status == STATUS_BAD_INPUT && describe_newer_holder(path, holder);
    *holder = (Holder){0};
    Progress *progress = &holder->progress;
    snprintf(holder->host, sizeof holder->host, "%s", read_text(&in));
    snprintf(holder->slurm_job, sizeof holder->slurm_job, "%s", read_text(&in));
    snprintf(holder->slurm_cluster, sizeof holder->slurm_cluster, "%s", read_text(&in));
    int *counts[] = {&holder->process, &holder->slurm_restarts, &progress->training, &progress->trainers,
                     &progress->busy_trainers};
    for (int i = 0; i < COUNT_OF(counts); i++)
        *counts[i] = read_int(&in, INT_MAX);
    holder->process_table = read_u64(&in);
    holder->process_start = read_u64(&in);
    double *reals[] = {&holder->beat_at, &progress->fraction, &progress->steps_per_second,
                       &progress->seconds_left};
    for (int i = 0; i < COUNT_OF(reals); i++)
        *reals[i] = read_double(&in);
    if (in.size > 0)
        holder->folder = path_format("%s", read_text(&in));
    decode_live_jobs(file, progress);
    return !in.failed;
}

static FilePath lease_path(const char *folder, int number) {
    return path_format("%s/%d", folder_path(folder, FOLDER_LEASE).text, number);
}

// The file is replaced whole, so one that stays unreadable has no live writer.
static bool read_holder(const char *lease, Holder *holder) {
    FilePath path = path_format("%s/holder", lease);
    bool sound = false;
    for (int attempt = 0; attempt < 3 && !sound; attempt++) {
        Buffer file = {0};
        Error ignored;
        sound = file_read(path.text, SMALL_FILE, &file, &ignored) == STATUS_OK &&
                decode_holder(path.text, buffer_reader(&file), holder);
        buffer_free(&file);
    }
    return sound;
}

// Not synced: after a power cut its holder is dead anyway.
static Status write_holder(const char *lease, const Holder *holder, Error *error) {
    FilePath next = path_format("%s/next", lease);
    int descriptor = open(next.text, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return FAIL_ERRNO(error, "cannot write %s", next.text);
    Buffer content = {0};
    encode_holder(holder, &content);
    Status status = file_write_all(descriptor, next.text, buffer_reader(&content), error);
    buffer_free(&content);
    if ((close(descriptor) != 0 && status == STATUS_OK) ||
        (status == STATUS_OK && rename(next.text, path_format("%s/holder", lease).text) != 0))
        return FAIL_ERRNO(error, "cannot write %s", next.text);
    return status;
}

static void remove_lease(const char *lease) {
    unlink(path_format("%s/holder", lease).text);
    unlink(path_format("%s/next", lease).text);
    rmdir(lease);
}

// A lease was copied with its folder if its holder has that lease in another one. Paths and device numbers
// cannot tell, since one folder can be mounted in several places.
static bool is_copied(const char *folder, int number, const Holder *holder) {
    FilePath original = lease_path(holder->folder.text, number);
    struct stat here, there;
    Holder stored;
    return holder->folder.text[0] && stat(lease_path(folder, number).text, &here) == 0 &&
           stat(original.text, &there) == 0 && here.st_ino != there.st_ino &&
           read_holder(original.text, &stored) && is_same_process(&stored, holder);
}

// Looks at every lease but `own`. With `tidy`, removes those whose holders are dead, and unfinished ones.
static bool find_other_holder(const char *folder, JobHasEnded has_ended, int own, bool tidy, Holder *holder,
                              int *highest) {
    Arena arena = {0};
    TextList names;
    Error ignored;
    Holder me = this_process();
    bool found = false;
    *highest = 0;
    folder_list(folder_path(folder, FOLDER_LEASE).text, &arena, &names, &ignored);
    for (int i = 0; i < names.count && !found; i++) {
        char *end;
        int number = (int)MIN(strtol(names.items[i], &end, 10), INT_MAX - 1);
        FilePath lease = path_format("%s/%s", folder_path(folder, FOLDER_LEASE).text, names.items[i]);
        if (!*end && number == own)
            continue;
        *highest = *end ? *highest : MAX(*highest, number);
        found = !*end && read_holder(lease.text, holder) && !is_copied(folder, number, holder) &&
                is_alive(holder, &me, has_ended);
        if (tidy && !found)
            remove_lease(lease.text);
    }
    arena_free(&arena);
    return found;
}

bool lease_find_holder(const char *folder, JobHasEnded has_ended, Holder *holder) {
    int highest;
    return find_other_holder(folder, has_ended, 0, false, holder, &highest);
}

Hint holder_describe(const Holder *holder) {
    if (holder->process == 0)
        return (Hint){"a newer ufmsweep"};
    Hint hint;
    snprintf(hint.text, sizeof hint.text, "process %d on %.200s%s%s%s", holder->process, holder->host,
             holder->slurm_job[0] ? " (Slurm job " : "", holder->slurm_job, holder->slurm_job[0] ? ")" : "");
    return hint;
}

static Status claim(Lease *lease, int number, Error *error) {
    FilePath path = lease_path(lease->folder, number);
    FilePath draft =
        path_temporary(path_format("%s.%s", path.text, format_hash(lease->holder.process_table).text).text);
    TRY(folder_make(draft.text, error));
    Status status = write_holder(draft.text, &lease->holder, error);
    if (status == STATUS_OK && rename(draft.text, path.text) != 0)
        status = FAIL_ERRNO(error, "cannot make %s", path.text);
    if (status == STATUS_OK)
        lease->number = number;
    else
        remove_lease(draft.text);
    return status;
}

Status lease_take(const char *folder, JobHasEnded has_ended, Lease *lease, Error *error) {
    *lease = (Lease){folder, 0, this_process()};
    lease->holder.folder = path_absolute(folder);
    Holder other;
    int highest;
    bool held = find_other_holder(folder, has_ended, 0, false, &other, &highest);
    Status status = held ? STATUS_OK : claim(lease, highest + 1, error);
    if (!held) // a rival may have been quicker, under this number or another
        held = find_other_holder(folder, has_ended, lease->number, status == STATUS_OK, &other, &highest);
    if (!held)
        return status;
    lease_release(lease);
    return BAD_INPUT(error,
                     "%s is held by another run: %s, last heard from %s ago; wait for it, stop it, or choose "
                     "another folder with -o",
                     folder, holder_describe(&other).text,
                     format_duration(clock_calendar() - other.beat_at).text);
}

bool lease_is_held(const Lease *lease) {
    Holder stored;
    return lease->number && read_holder(lease_path(lease->folder, lease->number).text, &stored) &&
           is_same_process(&stored, &lease->holder);
}

Status lease_beat(Lease *lease, const Progress *progress, Error *error) {
    bool same_trainers = progress->trainers == lease->holder.progress.trainers;
    if (same_trainers && fabs(clock_calendar() - lease->holder.beat_at) < BEAT_SECONDS)
        return STATUS_OK;
    if (!lease_is_held(lease))
        return FAIL(error, "this run has lost its hold on %s, which was removed or taken over by another run",
                    lease->folder);
    lease->holder.beat_at = clock_calendar();
    lease->holder.progress = *progress;
    Error ignored; // a full disk is for the journal to report
    write_holder(lease_path(lease->folder, lease->number).text, &lease->holder, &ignored);
    return STATUS_OK;
}

void lease_release(Lease *lease) {
    if (lease_is_held(lease)) {
        remove_lease(lease_path(lease->folder, lease->number).text);
        rmdir(folder_path(lease->folder, FOLDER_LEASE).text);
    }
    lease->number = 0;
}
