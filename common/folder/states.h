// Saved training states. A file holds one frame a job and is only ever appended to. A state exists once the
// journal refers to it, which happens after the file is synced, so a save that is cut short changes nothing.
// A checkpoint file holds one pack at one step; a trainer's finished jobs share one file.
#ifndef UFM_FOLDER_STATES_H
#define UFM_FOLDER_STATES_H

#include "common/base/files.h"
#include "common/job/curve.h"
#include "common/job/job.h"
#include "common/model/model.h"

typedef struct {
    uint64_t file; // zero when there is no state
    uint64_t offset;
    int64_t step;
    bool final;
} StateRef;

void state_ref_encode(const StateRef *ref, Buffer *out);
StateRef state_ref_decode(Reader *in);
FilePath state_path(const char *folder, StateRef ref);

// Sets `file` and `final`, if this is the name of a file of states.
bool state_parse_name(const char *name, StateRef *ref);

// How a pack was trained, where that was chosen by timing. Zeros in version 1.
typedef struct {
    char path[16];
    int members;
} PackChoice;

// Under `stop: validation`, the weights with the lowest validation error so far.
typedef struct {
    int epoch;
    double error;
    float *weights; // NULL under any other rule
} BestEpoch;

typedef struct {
    uint64_t lineage;
    int64_t step;
    double seconds;
    Curve curve;
    size_t parameter_count;
    int slot_count;
    float *weights, *slots; // [parameter_count], and the optimiser's [slot_count][parameter_count]
    BestEpoch best;
    PackChoice choice;

    // A finished job keeps these too, from version 3.
    Encoder encoder;         // zero if there is none
    const float *validation; // its predictions for its validation rows, as cells
    size_t validation_count;
    bool is_last; // no job can go on from it, so it holds only the kept weights

    // These are not stored.
    uint64_t twin_lineage; // a state of this lineage serves as well
    Arena *arena;          // takes the encoder and the predictions that are decoded; or NULL
} TrainingState;

// Those that a finished job's figures and model are of.
static inline const float *state_kept_weights(const TrainingState *state) {
    return state->best.weights ? state->best.weights : state->weights;
}

// Of a finished job's state. The model points into it.
Status state_model(const TrainingState *state, const Job *job, JobContext context, Arena *arena, Model *model,
                   Error *error);

void state_encode(const TrainingState *state, Buffer *out);

// The caller sets the lineages, `step`, the counts and the arrays; a stored state that differs is an
// error. Without an array for the slots, they are passed over.
Status state_decode(Reader payload, TrainingState *state, Error *error);

// A state that is `lost` is gone or damaged. After any other failure it may be sound: the storage does not
// answer, or the format is newer.
Status state_load(const char *folder, StateRef ref, TrainingState *state, bool *lost, Error *error);

// Set `folder` and `final`, and leave the rest zero. The file is made by the first append.
typedef struct {
    const char *folder;
    bool final, unsynced;
    int descriptor;
    uint64_t file, size;
} StateWriter;

Status state_append(StateWriter *writer, const TrainingState *state, StateRef *ref, Error *error);

// Appends a state of another output folder, and points `ref` at the copy. STATUS_BAD_INPUT if it is
// unreadable.
Status state_copy(StateWriter *writer, const char *other_folder, StateRef *ref, Error *error);

Status state_writer_sync(StateWriter *writer, Error *error);
void state_writer_close(StateWriter *writer);

#endif
