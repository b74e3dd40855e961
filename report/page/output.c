#include "report/page/output.h"

#include "common/folder/folder.h"
#include "common/job/hash.h"

#include <string.h>
#include <unistd.h>

#define LISTING_NAME "written.txt"
enum { MAX_FILE_SIZE = 1 << 30, DIGEST_LENGTH = 16 };

FilePath output_path(const Output *output, const char *name) {
    return folder_path(output->folder.text, name);
}

static ShortText digest(const Buffer *content) {
    return format_hash(hash_bytes(0, buffer_text(content), content->size));
}

static void remove_temporaries(const Output *output, TextList present, const char *name) {
    for (int i = 0; i < present.count; i++)
        if (path_is_temporary_of(present.items[i], name))
            unlink(output_path(output, present.items[i]).text);
}

static Status remove_if_unchanged(const Output *output, TextList present, const char *line, Error *error) {
    if (strlen(line) <= DIGEST_LENGTH + 1 || strchr(line, '/'))
        return STATUS_OK;
    remove_temporaries(output, present, line + DIGEST_LENGTH + 1);
    FilePath path = output_path(output, line + DIGEST_LENGTH + 1);
    Buffer content = {0};
    bool unchanged = file_read(path.text, MAX_FILE_SIZE, &content, error) == STATUS_OK &&
                     strncmp(digest(&content).text, line, DIGEST_LENGTH) == 0;
    buffer_free(&content);
    return unchanged && unlink(path.text) != 0 ? FAIL_ERRNO(error, "cannot remove %s", path.text) : STATUS_OK;
}

static Status remove_last_report(const Output *output, TextList present, Error *error) {
    remove_temporaries(output, present, LISTING_NAME);
    if (text_find(present, LISTING_NAME) < 0)
        return STATUS_OK;
    Buffer listing = {0};
    Status status = file_read(output_path(output, LISTING_NAME).text, MAX_FILE_SIZE, &listing, error);
    for (char *rest = listing.bytes; rest && status == STATUS_OK;)
        status = remove_if_unchanged(output, present, strsep(&rest, "\n"), error);
    buffer_free(&listing);
    return status;
}

Status output_open(const char *folder, Output *output, Error *error) {
    *output = (Output){.folder = path_format("%s", folder)};
    TRY(folder_make(folder, error));
    if (access(folder, W_OK) != 0)
        return FAIL_ERRNO(error, "cannot write in %s", folder);
    Arena arena = {0};
    TextList present;
    Status status = folder_list(folder, &arena, &present, error);
    if (status == STATUS_OK)
        status = remove_last_report(output, present, error);
    arena_free(&arena);
    return status;
}

void output_close(Output *output) {
    buffer_free(&output->listing);
}

bool output_has(const Output *output, const char *name) {
    return strstr(buffer_text(&output->listing), path_format(" %s\n", name).text) != NULL;
}

static Status replace(const Output *output, const char *name, const Buffer *content, Error *error) {
    Reader bytes = buffer_reader(content);
    return content->failed ? NO_MEMORY(error)
                           : file_replace(output_path(output, name).text, &bytes, 1, error);
}

// The listing is saved with each file, so that an interrupted report is cleared away too.
static Status list(Output *output, const char *name, const Buffer *content, Error *error) {
    buffer_print(&output->listing, "%s %s\n", digest(content).text, name);
    return replace(output, LISTING_NAME, &output->listing, error);
}

Status output_write(Output *output, const char *name, const Buffer *content, Error *error) {
    TRY(list(output, name, content, error));
    return replace(output, name, content, error);
}

Status output_adopt(Output *output, const char *name, Buffer *content, Error *error) {
    TRY(file_read(output_path(output, name).text, MAX_FILE_SIZE, content, error));
    return list(output, name, content, error);
}
