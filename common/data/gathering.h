// The chosen columns of a dataset's files as one matrix of values, which gather.c fills, and on which the
// steps in clean/ and split/ then work.
#ifndef UFM_DATA_GATHERING_H
#define UFM_DATA_GATHERING_H

#include "common/data/columns.h"

// Of one column. The last four are of its numbers.
typedef struct {
    int numbers, words, gaps, bad_cells;
    bool has_fractions;
    double least, most, rounding; // the most by which float32 moves one
} Census;

typedef struct {
    const char *name;
    SchemaColumn schema; // filled step by step
    Census census;       // as gathering_take_census last found it
    bool is_left_out;
} GatheredColumn;

typedef struct {
    const char *path;
    DatasetKey key;
    int first_row; // as read, before any row was left out
    bool marks_absence;
    Source *table;      // a text table stays open, so that a message can quote it; else NULL
    const int *columns; // in that table
} GatheredFile;

// Set the first four fields as needed, and zero the rest.
typedef struct {
    const DatasetSpec *spec;
    bool is_new_data;    // to predict for: there are no targets, and no row may be left out
    const Schema *model; // that new data is for; or NULL
    Arena *arena;        // receives what a Dataset points to
    Arena scratch;

    // The first file decides the columns, and later ones must agree. The inputs come first, then the targets.
    GatheredColumn *columns;
    int width, input_count, target_count;
    int weight_column, group_column; // or NO_COLUMN
    bool has_episodes;               // the group column numbers them
    bool has_arrays;                 // that are chosen by name, as a table is not
    bool has_text_table;
    bool has_matrices, samples_in_columns; // of MATLAB
    Buffer first_header;                   // its column names; empty unless it is a table with a header

    int rows, own_rows; // the second are those of `path`, which come before those of `test_path`
    Buffer values;      // doubles, [rows][width]
    int *origins;       // for each row, its number as read; NULL until one is left out
    Words words;
    GatheredFile *files;
    int file_count;

    Buffer left_out; // in words
    Buffer reading;  // how the files were understood, in a line
    Buffer remarks;  // a line each

    // These stay zero unless the input is an array of images.
    ImageSize image_size;
    Buffer image_refs;      // an ImageRef for each row
    ImageFile *image_files; // in the arena
    int image_file_count;
} Gathering;

static inline double *gathered_row(const Gathering *gathering, int row) {
    return (double *)(void *)gathering->values.bytes + (size_t)row * gathering->width;
}

#endif
