// Files, with errors that name the path.
#ifndef UFM_BASE_FILES_H
#define UFM_BASE_FILES_H

#include "common/base/buffer.h"
#include "common/base/text.h"

// A path that was too long to hold stays too long for the system, which then refuses it.
typedef struct {
    char text[4100];
} FilePath;

FilePath path_format(const char *format, ...) PRINTF_LIKE(1);
FilePath path_parent(const char *path);
FilePath path_absolute(const char *path);
const char *path_file_name(const char *path);
bool path_exists(const char *path);
bool path_is_folder(const char *path);

// Appends a file's bytes. It may be a pipe. More than `limit` bytes is an error.
Status file_read(const char *path, size_t limit, Buffer *content, Error *error);

// A regular file, mapped read-only. Only for files that nobody shortens meanwhile.
typedef struct {
    void *address;
    size_t size;
} Mapping;

Status file_map(const char *path, Mapping *mapping, Error *error);
void file_unmap(Mapping *mapping);

static inline Reader mapping_reader(const Mapping *mapping) {
    return (Reader){mapping->address, mapping->size, false};
}

// `path` is for the error's text.
Status file_write_all(int descriptor, const char *path, Reader bytes, Error *error);

// Makes a file's content, or a folder's entries, survive a power cut.
Status file_sync(const char *path, Error *error);

// A name beside `path`, of this process's own, that ends in TEMPORARY_ENDING.
#define TEMPORARY_ENDING ".partial"
FilePath path_temporary(const char *path);

// Whether some process's path_temporary of `path` is `candidate`.
bool path_is_temporary_of(const char *candidate, const char *path);

// Syncs `temporary` and renames it to `path`, durably.
Status file_publish(const char *temporary, const char *path, Error *error);

// Replaces `path` with the parts joined: at any moment it holds either all of the old bytes or all of the
// new.
Status file_replace(const char *path, const Reader *parts, int part_count, Error *error);

// Makes its parents too; it may exist.
Status folder_make(const char *path, Error *error);

// The names in a folder, sorted, without "." and "..". A missing folder has none.
Status folder_list(const char *path, Arena *arena, TextList *names, Error *error);

#endif
