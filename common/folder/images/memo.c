// A memo is one frame: the file's identity, then the content.
#include "common/folder/images/memo.h"

#include "common/base/clock.h"
#include "common/folder/frame.h"
#include "common/job/hash.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Some file systems keep times in whole seconds, so a file that is this young could change unseen.
static const double COARSE_TIME_SECONDS = 2;

// The time of the last status change also tells of a write whose modification time was set back. The device
// is left out, since each node numbers a shared file system in its own way.
static uint64_t identity_of(const char *file) {
    struct stat facts;
    if (stat(file, &facts) != 0 || !S_ISREG(facts.st_mode) ||
        (facts.st_ctim.tv_nsec == 0 && clock_calendar() - (double)facts.st_ctim.tv_sec < COARSE_TIME_SECONDS))
        return 0;
    int64_t traits[] = {facts.st_size,         (int64_t)facts.st_ino, facts.st_mtim.tv_sec,
                        facts.st_mtim.tv_nsec, facts.st_ctim.tv_sec,  facts.st_ctim.tv_nsec};
    return hash_bytes(0, traits, sizeof traits);
}

Memo memo_about(const char *cache, const char *file, const char *topic) {
    FilePath absolute = path_absolute(file);
    uint64_t key = hash_bytes(hash_bytes(0, topic, strlen(topic)), absolute.text, strlen(absolute.text));
    return (Memo){path_format("%s/%s.memo", cache, format_hash(key).text), identity_of(file)};
}

bool memo_recall(const Memo *memo, void *content, size_t size) {
    Error ignored;
    Mapping mapping;
    if (!memo->identity || file_map(memo->path.text, &mapping, &ignored) != STATUS_OK)
        return false;
    Reader file = mapping_reader(&mapping), in;
    bool valid = frame_take(&file, FRAME_MEMO, &in, &ignored) == STATUS_OK &&
                 read_u64(&in) == memo->identity && in.size == size;
    if (valid)
        read_into(&in, content, size);
    file_unmap(&mapping);
    return valid;
}

void memo_keep(const Memo *memo, const void *content, size_t size) {
    Error ignored;
    if (!memo->identity || folder_make(path_parent(memo->path.text).text, &ignored) != STATUS_OK)
        return;
    Buffer out = {0};
    size_t start = frame_begin(&out);
    buffer_put_u64(&out, memo->identity);
    buffer_put(&out, content, size);
    frame_end(&out, start, FRAME_MEMO);
    Reader frame = buffer_reader(&out);
    file_replace(memo->path.text, &frame, 1, &ignored);
    buffer_free(&out);
}

void memo_forget(const Memo *memo) {
    unlink(memo->path.text);
}
