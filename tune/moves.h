// The steps by which a search leaves a setting, each of which changes one thing about it.
#ifndef UFM_TUNE_MOVES_H
#define UFM_TUNE_MOVES_H

#include "tune/setting.h"

typedef enum {
    TRAIT_DECAY,
    TRAIT_EMBEDDING,
    TRAIT_WIDTH,
    TRAIT_BATCH,
    TRAIT_LENGTH,
    TRAIT_RATE,
    TRAIT_ACTIVATION,
    TRAIT_DEPTH,
    TRAIT_FAR_INPUTS,
} Trait;

typedef struct {
    Trait trait;
    int direction;  // 1 or -1; 0 for a switch between two states
    double promise; // how often it is worth trying, from 0 to 1
} Move;

enum { MOVE_COUNT = 17 };
extern const Move MOVES[MOVE_COUNT];

// Where a search starts, with one epoch.
TunedSetting first_setting(const TunedTable *table);

// The decay that suits a table on which this share of the variance was left unexplained.
double shrinking_for_noise(double relative_error);

// Than the epoch with the lowest validation error, on such a table.
bool last_epoch_serves_better(const TunedTable *table, double relative_error);

// False if the setting is at the end of that trait's range already.
bool move_apply(const TunedTable *table, Move move, TunedSetting *setting);

#endif
