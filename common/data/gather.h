// Collects the chosen columns of a dataset's files, one file after another, into one matrix of good rows.
#ifndef UFM_DATA_GATHER_H
#define UFM_DATA_GATHER_H

#include "common/data/source.h"
#include "common/data/spec.h"

// Set the first three fields and zero the rest.
typedef struct {
    const DatasetSpec *spec;
    bool with_targets;
    Arena *arena; // receives the names

    // The first file decides the columns, and later ones must agree.
    TextList input_names, target_names;
    const char *first_path;
    Buffer first_header; // its column names; empty unless it is a table with a header

    int64_t rows;
    Buffer cells;    // floats, [rows][inputs, then targets]
    Buffer left_out; // in words
    Buffer reading;  // how the files were understood, in a line
    Buffer warnings; // a line each
    Span *spans;     // for each chosen column; in the arena
    bool has_text_table;

    // These stay zero unless the input is an array of images.
    ImageSize image_size;
    Buffer image_refs;      // an ImageRef for each row
    ImageFile *image_files; // in the arena
    int image_file_count;
} Gathering;

// Appends the file or folder that `key` (DATASET_PATH or DATASET_TEST_PATH) names.
Status gather_path(Gathering *gathering, DatasetKey key, Error *error);

// Appends one source that is open already.
Status gather_source(Gathering *gathering, DatasetKey key, Source *source, Error *error);

void gathering_free(Gathering *gathering);

#endif
