// What the folder of an ensemble keeps: its predictor, and the states of the settings that may yet be picked.
// Those that write need the folder's lease.
#ifndef UFM_ANSWER_KEEPING_H
#define UFM_ANSWER_KEEPING_H

#include "answer/ridge.h"
#include "answer/source.h"

typedef struct {
    const Ridge *ridge; // if it has been fitted already; or NULL
    bool is_interim;    // a better predictor is to follow soon
    bool keeps_losers;
} Keeping;

// Stores the predictor, if there is one dataset with a winner, and drops the states of the settings that have
// lost.
Status answer_keep(const Manifest *manifest, Journal *journal, Keeping keeping, Error *error);

// Whether the folder has the final predictor of these very results.
Status answer_is_stored(JobSource source, bool *is_stored, Error *error);

// Makes the jobs pending again whose states the ensemble needs and lacks.
Status answer_renew_lost_states(const Manifest *manifest, Journal *journal, Error *error);

#endif
