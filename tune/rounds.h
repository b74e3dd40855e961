// Which settings come next. That follows from the table and from the scores so far, and never from a clock.
#ifndef UFM_TUNE_ROUNDS_H
#define UFM_TUNE_ROUNDS_H

#include "tune/moves.h"

// Set the first two fields, and leave the rest zero.
typedef struct {
    const TunedTable *table;
    bool compare; // the paper's questions come first
    TunedSetting *settings;
    int count;
    Arena arena;
    TunedSetting centre;     // the best guess so far
    int centre_at;           // where it was last tried; its moves follow it
    double dues[MOVE_COUNT]; // each move's claim to be tried next
    double effort, compared; // of all settings, and of those that were for the paper's questions
} Rounds;

// The settings so far must have their scores. It adds none once more has stopped helping.
Status rounds_add_next(Rounds *rounds, Error *error);

// One round that needs no scores, for about that effort in all.
Status rounds_add_wide(Rounds *rounds, double effort, int trainers, Error *error);

// Among the first `count` settings.
double rounds_best_score(const Rounds *rounds, int count);
void rounds_free(Rounds *rounds);

#endif
