// The payload is the digest, then for each split its inputs, its targets and any weights.
// The manifest has their shapes.
#include "common/folder/snapshot.h"

#include "common/folder/folder.h"
#include "common/folder/frame.h"
#include "common/folder/images/pixels.h"

Status snapshot_open_cells(const char *folder, const DatasetInfo *info, Snapshot *snapshot, Error *error) {
    Samples samples = {.input_count = info->schema.input_names.count,
                       .target_count = info->schema.target_names.count};
    FilePath path = folder_samples_path(folder, info->digest);
    *snapshot = (Snapshot){0};
    TRY(file_map(path.text, &snapshot->mapping, error));
    Reader file = mapping_reader(&snapshot->mapping), in;
    Status status = frame_take(&file, FRAME_SAMPLES, &in, error);
    if (status == STATUS_FAILURE)
        return FAIL(error, "%s is damaged; running the sweep file again renews it", path.text);
    TRY_IN(status, error, "%s", path.text);
    uint64_t digest = read_u64(&in);
    for (int split = 0; split < DATA_SPLITS; split++) {
        samples.rows[split] = info->rows[split];
        samples.inputs[split] = read_bytes(&in, sizeof(float) * info->rows[split] * samples.input_count);
        samples.targets[split] = read_bytes(&in, sizeof(float) * info->rows[split] * samples.target_count);
        samples.weights[split] =
            info->has_weights ? read_bytes(&in, sizeof(float) * info->rows[split]) : NULL;
    }
    if (in.failed || digest != info->digest)
        return FAIL(error, "%s holds other samples than its name says", path.text);
    snapshot->digest = digest;
    snapshot->samples = samples;
    return STATUS_OK;
}

Status snapshot_save(const char *folder, const DatasetInfo *info, const Samples *samples, Error *error) {
    Snapshot existing;
    Status status = snapshot_open_cells(folder, info, &existing, error);
    snapshot_close(&existing);
    if (status != STATUS_FAILURE) // sound, or of a newer format
        return status;
    TRY(folder_make(folder_path(folder, FOLDER_INPUTS).text, error));

    Buffer out = {0};
    size_t start = frame_begin(&out);
    buffer_put_u64(&out, info->digest);
    for (int split = 0; split < DATA_SPLITS; split++) {
        buffer_put(&out, samples->inputs[split], sizeof(float) * samples->rows[split] * samples->input_count);
        buffer_put(&out, samples->targets[split],
                   sizeof(float) * samples->rows[split] * samples->target_count);
        if (info->has_weights)
            buffer_put(&out, samples->weights[split], sizeof(float) * samples->rows[split]);
    }
    frame_end(&out, start, FRAME_SAMPLES);
    Reader content = buffer_reader(&out);
    status = file_replace(folder_samples_path(folder, info->digest).text, &content, 1, error);
    buffer_free(&out);
    return status;
}

static Status open_pixels(const char *folder, const DatasetInfo *info, Snapshot *snapshot, Error *error) {
    FilePath cache;
    TRY(pixels_load_place(folder, info, &cache, error));
    TRY(pixels_map(cache.text, info, &snapshot->pixels, error));
    const uint8_t *first = (const uint8_t *)snapshot->pixels.address + PIXELS_START;
    snapshot->samples.pixels[SPLIT_TRAIN] = first;
    snapshot->samples.pixels[SPLIT_TEST] = first + info->rows[SPLIT_TRAIN] * image_bytes(info->images.stored);
    return STATUS_OK;
}

Status snapshot_open(const char *folder, const DatasetInfo *info, Snapshot *snapshot, Error *error) {
    TRY(snapshot_open_cells(folder, info, snapshot, error));
    if (dataset_has_images(info))
        TRY_IN(open_pixels(folder, info, snapshot, error), error,
               "the images of '%s' need a --cache-dir that every node sees", info->name);
    return STATUS_OK;
}

void snapshot_close(Snapshot *snapshot) {
    file_unmap(&snapshot->mapping);
    file_unmap(&snapshot->pixels);
    *snapshot = (Snapshot){0};
}
