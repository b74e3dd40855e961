#include "common/folder/states.h"

#include "common/folder/folder.h"
#include "common/folder/frame.h"
#include "common/job/hash.h"
#include "common/network/limits.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/random.h>
#include <unistd.h>

static const char *ending(bool final) {
    return final ? ".finals" : ".checkpoint";
}

void state_ref_encode(const StateRef *ref, Buffer *out) {
    buffer_put_u64(out, ref->file);
    buffer_put_count(out, ref->offset);
    buffer_put_count(out, (uint64_t)ref->step);
    buffer_put_count(out, ref->final);
}

StateRef state_ref_decode(Reader *in) {
    StateRef ref = {.file = read_u64(in)};
    ref.offset = read_count(in, INT64_MAX);
    ref.step = (int64_t)read_count(in, INT64_MAX);
    ref.final = read_int(in, 1);
    return ref;
}

FilePath state_path(const char *folder, StateRef ref) {
    return path_format("%s/" FOLDER_STATES "/%s%s", folder, format_hash(ref.file).text, ending(ref.final));
}

bool state_parse_name(const char *name, StateRef *ref) {
    *ref = (StateRef){.final = text_ends_with(name, ending(true))};
    return parse_hash(name, ending(ref->final), &ref->file);
}

Status state_model(const TrainingState *state, const Job *job, JobContext context, Arena *arena, Model *model,
                   Error *error) {
    Settings settings = job_effective_settings(job, context);
    *model = (Model){.shape = job_shape(job, context),
                     .weights = state_kept_weights(state),
                     .encoder = state->encoder,
                     .job = arena_format(arena, "%s", format_hash(job->id).text),
                     .image_size = context.dataset->images.resized,
                     .activation = setting_int(&settings, KEY_ACTIVATION),
                     .steps = state->best.weights ? state->best.epoch * job_batches(job, context.dataset)
                                                  : state->step};
    return model->job ? STATUS_OK : NO_MEMORY(error);
}

void state_encode(const TrainingState *state, Buffer *out) {
    size_t size = sizeof(float) * state->parameter_count;
    buffer_put_u64(out, state->lineage);
    buffer_put_count(out, (uint64_t)state->step);
    buffer_put_double(out, state->seconds);
    curve_encode(&state->curve, out);
    buffer_put_count(out, state->parameter_count);
    buffer_put_count(out, state->is_last);
    buffer_put(out, state->is_last ? state_kept_weights(state) : state->weights, size);
    buffer_put(out, state->slots, state->is_last ? 0 : size * state->slot_count);
    buffer_put_text(out, state->choice.path);
    buffer_put_count(out, (uint64_t)state->choice.members);
    curve_encode_validation(&state->curve, out);
    if (state->best.weights) {
        buffer_put_count(out, (uint64_t)state->best.epoch);
        buffer_put_double(out, state->best.error);
        buffer_put(out, state->best.weights, state->is_last ? 0 : size);
    }
    curve_encode_relative(&state->curve, out);
    if (!state->encoder.outputs)
        return;
    encoder_encode(&state->encoder, out);
    buffer_put_count(out, state->validation_count);
    buffer_put(out, state->validation, sizeof(float) * state->validation_count);
}

static void decode_what_is_kept(Reader *in, TrainingState *state) {
    if (in->size == 0 || !state->arena) {
        read_bytes(in, in->size);
        return;
    }
    encoder_decode(in, state->arena, &state->encoder);
    state->validation_count = read_count(in, in->size);
    state->validation = read_array(in, state->arena, state->validation_count, sizeof(float));
}

Status state_decode(Reader payload, TrainingState *state, Error *error) {
    uint32_t version = frame_version_of(payload);
    uint64_t lineage = read_u64(&payload);
    bool same = lineage == state->lineage || lineage == state->twin_lineage;
    same &= read_count(&payload, INT64_MAX) == (uint64_t)state->step;
    state->seconds = read_double(&payload);
    curve_decode(&payload, &state->curve);
    same &= read_count(&payload, INT64_MAX) == state->parameter_count;
    state->is_last = version >= 3 && read_int(&payload, 1);
    size_t size = sizeof(float) * state->parameter_count,
           slots = state->is_last ? 0 : size * state->slot_count;
    Reader kept_weights = payload;
    read_into(&payload, state->weights, size);
    if (state->slots && slots > 0)
        read_into(&payload, state->slots, slots);
    else
        read_bytes(&payload, slots);
    state->choice = (PackChoice){0};
    if (version >= 2) {
        snprintf(state->choice.path, sizeof state->choice.path, "%s", read_text(&payload));
        state->choice.members = read_int(&payload, MAX_JOBS);
        curve_decode_validation(&payload, &state->curve);
    }
    if (state->best.weights) {
        state->best.epoch = read_int(&payload, MAX_EPOCHS);
        state->best.error = read_double(&payload);
        read_into(state->is_last ? &kept_weights : &payload, state->best.weights, size);
    }
    if (version >= 3) {
        curve_decode_relative(&payload, &state->curve);
        decode_what_is_kept(&payload, state);
    }
    return same && !payload.failed && payload.size == 0 ? STATUS_OK
                                                        : BAD_INPUT(error, "it holds another job's state");
}

static Status map_payload(const char *path, StateRef ref, Mapping *mapping, Reader *payload, bool *lost,
                          Error *error) {
    if (file_map(path, mapping, error) != STATUS_OK) {
        *lost = access(path, F_OK) != 0 && errno == ENOENT;
        return STATUS_FAILURE;
    }
    Reader file = mapping_reader(mapping);
    read_bytes(&file, ref.offset);
    Status status = frame_take(&file, FRAME_STATE, payload, error);
    *lost = status == STATUS_FAILURE;
    if (status != STATUS_OK)
        error_add_context(error, "%s", path);
    return status;
}

Status state_load(const char *folder, StateRef ref, TrainingState *state, bool *lost, Error *error) {
    Mapping mapping;
    Reader payload;
    Status status = map_payload(state_path(folder, ref).text, ref, &mapping, &payload, lost, error);
    if (status == STATUS_OK) {
        status = state_decode(payload, state, error);
        *lost = status != STATUS_OK;
    }
    file_unmap(&mapping);
    return status;
}

static FilePath writer_path(const StateWriter *writer) {
    return state_path(writer->folder, (StateRef){.file = writer->file, .final = writer->final});
}

// The name is random, so that trainers need not agree on one, not even with those of a run that was cut off.
static Status create_file(StateWriter *writer, Error *error) {
    FilePath parent = folder_path(writer->folder, FOLDER_STATES);
    TRY(folder_make(parent.text, error));
    StateRef ref = {.final = writer->final};
    while (ref.file == 0)
        if (getrandom(&ref.file, sizeof ref.file, 0) != sizeof ref.file)
            return FAIL_ERRNO(error, "cannot draw a file name");
    FilePath path = state_path(writer->folder, ref);
    writer->descriptor = open(path.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (writer->descriptor < 0)
        return FAIL_ERRNO(error, "cannot write %s", path.text);
    writer->file = ref.file;
    return file_sync(parent.text, error);
}

static Status append_frame(StateWriter *writer, Reader frame, StateRef *ref, Error *error) {
    if (!writer->file)
        TRY(create_file(writer, error));
    TRY(file_write_all(writer->descriptor, writer_path(writer).text, frame, error));
    *ref = (StateRef){writer->file, writer->size, ref->step, writer->final};
    writer->size += frame.size;
    writer->unsynced = true;
    return STATUS_OK;
}

Status state_append(StateWriter *writer, const TrainingState *state, StateRef *ref, Error *error) {
    Buffer out = {0};
    size_t start = frame_begin(&out);
    state_encode(state, &out);
    frame_end(&out, start, FRAME_STATE);
    ref->step = state->step;
    Status status = append_frame(writer, buffer_reader(&out), ref, error);
    buffer_free(&out);
    return status;
}

Status state_copy(StateWriter *writer, const char *other_folder, StateRef *ref, Error *error) {
    Mapping mapping;
    Reader payload;
    Status status = STATUS_BAD_INPUT;
    bool lost;
    if (map_payload(state_path(other_folder, *ref).text, *ref, &mapping, &payload, &lost, error) ==
        STATUS_OK) {
        Reader frame = {payload.bytes - FRAME_HEADER_SIZE, payload.size + FRAME_HEADER_SIZE, false};
        status = append_frame(writer, frame, ref, error);
    }
    file_unmap(&mapping);
    return status;
}

Status state_writer_sync(StateWriter *writer, Error *error) {
    if (writer->unsynced && fsync(writer->descriptor) != 0)
        return FAIL_ERRNO(error, "cannot sync %s", writer_path(writer).text);
    writer->unsynced = false;
    return STATUS_OK;
}

void state_writer_close(StateWriter *writer) {
    if (writer->file)
        close(writer->descriptor);
    *writer = (StateWriter){.folder = writer->folder, .final = writer->final};
}
