// What the journal records about a job.
#ifndef UFM_FOLDER_EVENT_H
#define UFM_FOLDER_EVENT_H

#include "common/folder/states.h"
#include "common/job/job.h"
#include "common/ufm/collapse.h"

// Stored: add new ones at the end.
typedef enum {
    EVENT_FINISHED,   // it has a status and an outcome, and perhaps a state; if pending, it waits at a rung
    EVENT_CHECKPOINT, // it has a newer state
    EVENT_STATE_GONE, // its state was damaged, or dropped on request
    EVENT_RETRY,      // it failed, and is to go on from its state
    EVENT_RERUN,      // it is to be trained again from the start
    EVENT_JUDGED,     // halving has changed its status, between pending and pruned
    EVENT_KIND_COUNT,
} EventKind;

typedef struct {
    EventKind kind;
    uint64_t id, lineage;
    int revision;
    JobStatus status;
    StateRef state;
    Reader outcome; // encoded; a million of them are replayed without being looked into
} Event;

typedef struct {
    int64_t steps;
    double seconds;
    const char *device, *message;
    double ufm_mse, linear_mse, nrc[COLLAPSE_MEASURES];
    StopRule stopped_by; // STOP_NEVER if it was not cut short by its `stop`
    int kept_epoch;      // of the weights that were measured
    int outputs;         // zero unless it was measured
    double mse_by_output[SPLIT_COUNT][MAX_TARGETS];
    Curve curve;
} Outcome;

// An event takes up all of its reader. What is decoded points into the reader's bytes.
void event_encode(const Event *event, Buffer *out);
bool event_decode(Reader in, Event *event);

// No figures and no texts.
void outcome_clear(Outcome *outcome);
void outcome_encode(const Outcome *outcome, Buffer *out);

// No bytes at all, as a pending job has, give a cleared outcome.
void outcome_decode(Reader in, Outcome *outcome);

// Without decoding the rest.
int64_t outcome_steps(Reader in);

// Summed over the outputs; NaN if there are none.
double outcome_mse(const Outcome *outcome, Split split);

#endif
