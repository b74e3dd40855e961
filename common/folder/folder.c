#include "common/folder/folder.h"

#include "common/folder/frame.h"
#include "common/job/hash.h"

#include <fnmatch.h>
#include <string.h>

FilePath folder_path(const char *folder, const char *part) {
    return path_format("%s%s%s", folder, text_ends_with(folder, "/") ? "" : "/", part);
}

FilePath folder_samples_path(const char *folder, uint64_t digest) {
    return path_format("%s/" FOLDER_INPUTS "/%s.samples", folder, format_hash(digest).text);
}

FilePath folder_init_path(const char *folder, uint64_t digest) {
    return path_format("%s/" FOLDER_INPUTS "/%s.safetensors", folder, format_hash(digest).text);
}

FilePath folder_model_path(const char *folder, uint64_t id) {
    return path_format("%s/" FOLDER_MODELS "/%s" MODEL_ENDING, folder, format_hash(id).text);
}

FilePath folder_free_results_path(const char *folder) {
    FilePath path;
    int number = 1;
    do
        path = folder_path(folder, path_format("results-%d.h5", number++).text);
    while (path_exists(path.text));
    return path;
}

bool folder_is_results_name(const char *name) {
    return strcmp(name, FOLDER_RESULTS) == 0 || fnmatch("results-[1-9]*.h5", name, 0) == 0;
}

Status folder_refuse_sweep_file(const char *path, Error *error) {
    if (path_is_folder(path) || !(text_ends_with(path, ".yaml") || text_ends_with(path, ".yml")))
        return STATUS_OK;
    return BAD_INPUT(
        error,
        "%s is a sweep file; give its output folder, which is results/NAME unless -o named another. "
        "`ufmsweep plan %s` shows it, and `ufmsweep run %s` fills it",
        path, path, path);
}

bool folder_has_manifest(const char *folder) {
    return path_exists(folder_path(folder, FOLDER_MANIFEST).text);
}

Status folder_save_manifest(const char *folder, const Manifest *manifest, Error *error) {
    Buffer out = {0};
    size_t start = frame_begin(&out);
    manifest_encode(manifest, &out);
    frame_end(&out, start, FRAME_MANIFEST);
    Reader content = buffer_reader(&out);
    Status status = file_replace(folder_path(folder, FOLDER_MANIFEST).text, &content, 1, error);
    buffer_free(&out);
    return status;
}

// A manifest is written after the inputs, so a damaged one is never without them.
Status folder_check_manifest(const char *folder, Error *error) {
    if (!folder_has_manifest(folder))
        return STATUS_OK;
    FilePath path = folder_path(folder, FOLDER_MANIFEST);
    Mapping mapping;
    TRY(file_map(path.text, &mapping, error));
    Reader file = mapping_reader(&mapping), payload;
    Status status = frame_take(&file, FRAME_MANIFEST, &payload, error);
    file_unmap(&mapping);
    if (status == STATUS_FAILURE)
        status = path_is_folder(folder_path(folder, FOLDER_INPUTS).text)
                     ? STATUS_OK
                     : BAD_INPUT(error, "it is not ufmsweep's; move it, or choose another folder with -o");
    TRY_IN(status, error, "%s", path.text);
    return STATUS_OK;
}

static Status decode_manifest(Reader file, Manifest *manifest, Error *error) {
    Reader payload;
    Status status = frame_take(&file, FRAME_MANIFEST, &payload, error);
    if (status == STATUS_FAILURE)
        return BAD_INPUT(error,
                         "it is damaged; running the sweep file again renews it, and no result is lost");
    TRY(status);
    uint32_t version = frame_version_of(payload); // which lies before the payload, and is not copied
    payload.bytes = arena_copy(&manifest->arena, payload.bytes, payload.size);
    if (!payload.bytes)
        return NO_MEMORY(error);
    manifest_decode(&payload, version, manifest);
    return payload.failed ? BAD_INPUT(error, "it has content that this ufmsweep does not know") : STATUS_OK;
}

Status folder_load_manifest(const char *folder, Manifest *manifest, Error *error) {
    TRY(folder_refuse_sweep_file(folder, error));
    if (!path_is_folder(folder))
        return path_exists(folder) ? BAD_INPUT(error, "%s is a file; give an output folder", folder)
                                   : BAD_INPUT(error, "there is no folder %s", folder);
    if (!folder_has_manifest(folder))
        return BAD_INPUT(error, "%s is not an output folder of ufmsweep: it has no '" FOLDER_MANIFEST "'",
                         folder);
    FilePath path = folder_path(folder, FOLDER_MANIFEST);
    Mapping file;
    TRY(file_map(path.text, &file, error));
    Status status = decode_manifest(mapping_reader(&file), manifest, error);
    file_unmap(&file);
    TRY_IN(status, error, "%s", path.text);
    return STATUS_OK;
}
