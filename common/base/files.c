#include "common/base/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

FilePath path_format(const char *format, ...) {
    FilePath path;
    PRINT_ARGUMENTS(path.text, format);
    return path;
}

FilePath path_parent(const char *path) {
    const char *slash = strrchr(path, '/');
    if (!slash)
        return path_format(".");
    return path_format("%.*s", slash == path ? 1 : (int)(slash - path), path);
}

FilePath path_absolute(const char *path) {
    FilePath resolved;
    if (realpath(path, resolved.text))
        return resolved;
    if (path[0] != '/' && getcwd(resolved.text, sizeof resolved.text))
        return path_format("%s/%s", resolved.text, path);
    return path_format("%s", path);
}

const char *path_file_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool path_exists(const char *path) {
    return access(path, F_OK) == 0;
}

bool path_is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static Status read_to_end(int descriptor, const char *path, size_t limit, Buffer *content, Error *error) {
    char chunk[65536];
    for (size_t total = 0;;) {
        ssize_t size = read(descriptor, chunk, sizeof chunk);
        if (size < 0 && errno == EINTR)
            continue;
        if (size < 0)
            return FAIL_ERRNO(error, "cannot read %s", path);
        total += (size_t)size;
        if (total > limit)
            return FAIL(error, "%s is larger than the limit of %s", path, format_bytes((double)limit).text);
        buffer_put(content, chunk, (size_t)size);
        if (content->failed)
            return NO_MEMORY(error);
        if (size == 0)
            return STATUS_OK;
    }
}

Status file_read(const char *path, size_t limit, Buffer *content, Error *error) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return FAIL_ERRNO(error, "cannot open %s", path);
    Status status = read_to_end(descriptor, path, limit, content, error);
    close(descriptor);
    return status;
}

static Status map_descriptor(int descriptor, const char *path, Mapping *mapping, Error *error) {
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return FAIL_ERRNO(error, "cannot read %s", path);
    if (!S_ISREG(status.st_mode))
        return FAIL(error, "%s is not a regular file", path);
    if (status.st_size == 0)
        return STATUS_OK;
    void *address = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (address == MAP_FAILED && errno == ENOMEM)
        return NO_MEMORY(error);
    if (address == MAP_FAILED)
        return FAIL_ERRNO(error, "cannot read %s", path);
    *mapping = (Mapping){address, (size_t)status.st_size};
    return STATUS_OK;
}

Status file_map(const char *path, Mapping *mapping, Error *error) {
    *mapping = (Mapping){0};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return FAIL_ERRNO(error, "cannot open %s", path);
    Status status = map_descriptor(descriptor, path, mapping, error);
    close(descriptor);
    return status;
}

void file_unmap(Mapping *mapping) {
    if (mapping->address)
        munmap(mapping->address, mapping->size);
    *mapping = (Mapping){0};
}

Status file_write_all(int descriptor, const char *path, Reader bytes, Error *error) {
    if (bytes.failed)
        return NO_MEMORY(error);
    while (bytes.size > 0) {
        ssize_t written = write(descriptor, bytes.bytes, bytes.size);
        if (written < 0 && errno != EINTR)
            return FAIL_ERRNO(error, "cannot write %s", path);
        if (written > 0)
            read_bytes(&bytes, (size_t)written);
    }
    return STATUS_OK;
}

Status file_sync(const char *path, Error *error) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return FAIL_ERRNO(error, "cannot open %s", path);
    Status status = STATUS_OK;
    if (fsync(descriptor) != 0 && errno != EINVAL) // some file systems cannot sync a folder
        status = FAIL_ERRNO(error, "cannot sync %s", path);
    close(descriptor);
    return status;
}

FilePath path_temporary(const char *path) {
    return path_format("%s.%d" TEMPORARY_ENDING, path, (int)getpid());
}

bool path_is_temporary_of(const char *candidate, const char *path) {
    size_t size = strlen(path);
    if (strncmp(candidate, path, size) != 0 || candidate[size] != '.')
        return false;
    size_t digits = strspn(candidate + size + 1, "0123456789");
    return digits > 0 && strcmp(candidate + size + 1 + digits, TEMPORARY_ENDING) == 0;
}

Status file_publish(const char *temporary, const char *path, Error *error) {
    TRY(file_sync(temporary, error));
    if (rename(temporary, path) != 0)
        return FAIL_ERRNO(error, "cannot replace %s", path);
    return file_sync(path_parent(path).text, error);
}

Status file_replace(const char *path, const Reader *parts, int part_count, Error *error) {
    FilePath temporary = path_temporary(path);
    int descriptor = open(temporary.text, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return FAIL_ERRNO(error, "cannot write %s", path);
    Status status = STATUS_OK;
    for (int i = 0; i < part_count && status == STATUS_OK; i++)
        status = file_write_all(descriptor, path, parts[i], error);
    if (close(descriptor) != 0 && status == STATUS_OK)
        status = FAIL_ERRNO(error, "cannot write %s", path);
    if (status == STATUS_OK)
        status = file_publish(temporary.text, path, error);
    if (status != STATUS_OK)
        unlink(temporary.text);
    return status;
}

Status folder_make(const char *path, Error *error) {
    if (path_is_folder(path))
        return STATUS_OK;
    FilePath parent = path_parent(path);
    if (!path_exists(parent.text) && strlen(parent.text) < strlen(path))
        TRY(folder_make(parent.text, error));
    if (mkdir(path, 0777) != 0 && !(errno == EEXIST && path_is_folder(path)))
        return FAIL_ERRNO(error, "cannot make the folder %s", path);
    return access(parent.text, R_OK) == 0 ? file_sync(parent.text, error) : STATUS_OK;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static Status collect_names(DIR *folder, Arena *arena, TextList *names, Error *error) {
    const char **items = NULL;
    size_t count = 0;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        items = arena_grow(arena, items, count, sizeof *items);
        if (!items)
            return NO_MEMORY(error);
        items[count] = arena_copy(arena, entry->d_name, strlen(entry->d_name));
        if (!items[count++])
            return NO_MEMORY(error);
    }
    if (count > 0)
        qsort(items, count, sizeof *items, compare_names);
    *names = (TextList){items, (int)count};
    return STATUS_OK;
}

Status folder_list(const char *path, Arena *arena, TextList *names, Error *error) {
    *names = (TextList){0};
    DIR *folder = opendir(path);
    if (!folder)
        return errno == ENOENT ? STATUS_OK : FAIL_ERRNO(error, "cannot list %s", path);
    Status status = collect_names(folder, arena, names, error);
    closedir(folder);
    return status;
}
