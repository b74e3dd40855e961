#include "tune/sweep_file.h"

#include "common/folder/folder.h"
#include "common/job/hash.h"
#include "common/sweep/read.h"

#include <stdlib.h>
#include <string.h>

#define REQUEST_LINE "# Written by `ufmsweep tune` for the request %s.\n"
#define SECONDS_START "# Seconds spent: "
#define DIGEST_LINE "# Digest of what follows: %s\n"

FilePath tuned_sweep_path(const char *folder) {
    return folder_path(folder, TUNED_SWEEP_NAME ".yaml");
}

bool tuned_sweep_is_for_other_file(const char *folder, const char *data_path) {
    Sweep sweep;
    FilePath path = tuned_sweep_path(folder);
    bool is_other = sweep_read(path.text, (TextList){0}, &sweep, &(Error){""}) == STATUS_OK &&
                    path_exists(sweep.datasets->path) &&
                    strcmp(path_absolute(sweep.datasets->path).text, path_absolute(data_path).text) != 0;
    sweep_free(&sweep);
    return is_other;
}

static Status set_aside(const char *folder, const char *stem, const char *ending, const char *why,
                        Error *error) {
    FilePath path = path_format("%s/%s%s", folder, stem, ending), kept;
    if (!path_exists(path.text))
        return STATUS_OK;
    for (int number = 1; number == 1 || path_exists(kept.text); number++)
        kept = path_format("%s/%s-%d%s", folder, stem, number, ending);
    tell_user("note: %s %s, and is kept as %s", path.text, why, kept.text);
    return file_publish(path.text, kept.text, error);
}

static FilePath digest_line(Reader sections) {
    return path_format(DIGEST_LINE, format_hash(hash_bytes(0, sections.bytes, sections.size)).text);
}

static bool is_unedited(const char *from_third_line) {
    const char *end = strchr(from_third_line, '\n');
    if (!end)
        return false;
    FilePath expected = digest_line((Reader){end + 1, strlen(end + 1), false});
    return strncmp(from_third_line, expected.text, strlen(expected.text)) == 0;
}

static Status judge_text(const char *folder, uint64_t request, const char *text, double *seconds,
                         Error *error) {
    FilePath start = path_format(REQUEST_LINE SECONDS_START, format_hash(request).text);
    if (strncmp(text, start.text, strlen(start.text)) != 0) {
        TRY(set_aside(folder, "model", MODEL_ENDING, "was for another request", error));
        return set_aside(folder, TUNED_SWEEP_NAME, ".yaml", "was for another request", error);
    }
    char *end;
    double spent = strtod(text + strlen(start.text), &end);
    *seconds = spent > 0 ? spent : 0;
    if (*end == '\n' && is_unedited(end + 1))
        return STATUS_OK;
    return set_aside(folder, TUNED_SWEEP_NAME, ".yaml", "has edits, which only `ufmsweep run` follows",
                     error);
}

Status tuned_sweep_take_over(const char *folder, uint64_t request, double *seconds, Error *error) {
    FilePath path = tuned_sweep_path(folder);
    Buffer text = {0};
    *seconds = 0;
    Status status = path_exists(path.text) ? file_read(path.text, MAX_SWEEP_BYTES, &text, error) : STATUS_OK;
    if (status == STATUS_OK)
        status = judge_text(folder, request, buffer_text(&text), seconds, error);
    buffer_free(&text);
    return status;
}

Status tuned_sweep_write(const char *folder, uint64_t request, double seconds, Reader sections,
                         Error *error) {
    FilePath head = path_format(REQUEST_LINE SECONDS_START "%.2f\n%s", format_hash(request).text, seconds,
                                digest_line(sections).text);
    Reader parts[] = {{head.text, strlen(head.text), false}, sections};
    return file_replace(tuned_sweep_path(folder).text, parts, 2, error);
}

Status tuned_sweep_outdate_report(const char *folder, Error *error) {
    if (!path_exists(folder_path(folder, "report/index.html").text))
        return STATUS_OK;
    return set_aside(folder, "report", "", "shows earlier results", error);
}
