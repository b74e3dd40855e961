// Rewrites a file's frames as the next version of the format would: whole, but with a higher version.
// Usage: raise_version FILE
#include "common/base/files.h"
#include "common/folder/frame.h"
#include "common/job/hash.h"

#include <string.h>

enum { KIND_AT = 3, VERSION_AT = 4, SIZE_AT = 8, CHECKSUM_AT = 16 };

static void raise_frames(Buffer *file) {
    for (size_t at = 0; at + FRAME_HEADER_SIZE <= file->size;) {
        char *frame = file->bytes + at;
        uint64_t size;
        memcpy(&size, frame + SIZE_AT, sizeof size);
        at += FRAME_HEADER_SIZE + size;
        if (at > file->size)
            return;
        frame[VERSION_AT] = (char)(frame_newest_version((FrameKind)frame[KIND_AT]) + 1);
        uint64_t checksum = hash_bytes(hash_bytes(0, frame, CHECKSUM_AT), frame + FRAME_HEADER_SIZE, size);
        memcpy(frame + CHECKSUM_AT, &checksum, sizeof checksum);
    }
}

int main(int count, char **arguments) {
    Buffer file = {0};
    Error error = {"usage: raise_version FILE"};
    Status status = count == 2 ? file_read(arguments[1], SIZE_MAX, &file, &error) : STATUS_BAD_INPUT;
    if (status == STATUS_OK) {
        raise_frames(&file);
        Reader content = buffer_reader(&file);
        status = file_replace(arguments[1], &content, 1, &error);
    }
    buffer_free(&file);
    if (status != STATUS_OK)
        tell_user("%s", error.text);
    return status != STATUS_OK;
}
