// A job's inputs, as fitted to its training rows and encoded. A search trains many short jobs on the same few
// folds, so a trainer remembers the first folds that it meets, as far as they are small.
#ifndef UFM_WORKER_TRAINER_FOLD_INPUTS_H
#define UFM_WORKER_TRAINER_FOLD_INPUTS_H

#include "common/model/fit.h"

typedef struct {
    // What they depend on.
    uint64_t input_digest; // of the dataset
    RowRange held_out;
    InputScaling scaling;

    InputRule *rules;
    const float *encoded[SPLIT_COUNT]; // NULL if the cells serve as they are
} FoldInputs;

enum { MOST_REMEMBERED_FOLDS = 16 };

// It starts zeroed.
typedef struct {
    Arena arena;
    size_t bytes;
    int count;
    FoldInputs folds[MOST_REMEMBERED_FOLDS];
} FoldMemory;

// Fills in the rules and the encoded inputs. They last until `arena` is freed or the memory forgets.
Status fold_inputs_prepare(FoldMemory *memory, const Schema *schema, const Samples *samples, Arena *arena,
                           FoldInputs *fold, Error *error);

void fold_memory_forget(FoldMemory *memory);

#endif
