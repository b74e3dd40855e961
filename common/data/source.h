// The interface between the file formats and everything else. A source is an open file of two-dimensional
// arrays: a table is one array with named columns, and an array file is many named arrays.
// An array of images, N×H×W×3, counts as one column that has a reader of its own.
// To add a format, write a file that defines a Format, declare it here and list it in source.c.
//
// A reader returns STATUS_FAILURE for a file that is damaged, and STATUS_BAD_INPUT for a sound file that
// cannot give what was asked. Only the first kind may be skipped.
#ifndef UFM_DATA_SOURCE_H
#define UFM_DATA_SOURCE_H

#include "common/base/files.h"
#include "common/base/macros.h"
#include "common/data/images.h"
#include "common/data/signature.h"
#include "common/data/table/options.h"
#include "common/data/value.h"

// The most values in one array, and the most that are chosen from one dataset.
#define MAX_VALUES INT64_C(16000000000)

enum { MAX_COLUMNS = 1000000 }; // of an array, chosen or not
enum { IMAGE_RANK = 4 };

typedef struct {
    int64_t rows, columns;
    bool is_vector;  // stored with one dimension
    ImageSize image; // zero unless each row is an image
} ArrayShape;

// Asks for some columns of every row: column `columns[i]` of row r goes to `values[r * stride + i]`.
typedef struct {
    int array;
    const int *columns;
    int count;
    double *values;
    size_t stride;
    Words *words; // receives those of a text table
} ReadRequest;

typedef struct Source {
    const struct Format *format;
    const char *path;
    Reader bytes; // the whole file
    Arena arena;  // lasts until the source is closed
    TableOptions options;

    // Filled by the format when it opens the file.
    void *state;
    bool is_table;
    TextList names;                        // of a table's columns, or else of the arrays
    const char *no_header;                 // why a table's columns are named by their numbers; or NULL
    const char *to_get_names;              // what to do if the names are not the expected ones; or NULL
    bool has_row_names;                    // in a table's column 0
    bool has_matrices, samples_in_columns; // of MATLAB
    int episode_count;                     // of a file that stores its episodes apart; else 0
    int64_t *episode_ends;                 // the row after each, once an array is measured

    // Optional, and filled by the time that the columns have been read.
    Buffer reading;  // how the file was understood, in a line
    Buffer warnings; // a line each

    Mapping mapping; // one of these two holds the bytes, unless the caller does
    Buffer held;     // read from a pipe, or unpacked
} Source;

typedef struct Format {
    bool (*recognises)(const Source *source);
    Status (*open)(Source *source, Error *error);
    Status (*measure)(Source *source, int array, ArrayShape *shape, Error *error);
    Status (*read)(Source *source, const ReadRequest *request, Error *error);
    // For a format whose `measure` can find images.
    Status (*read_images)(Source *source, int array, ImageSink sink, Error *error);
    // Optional, and called after a failed `open` too.
    void (*close)(Source *source);
    bool marks_absence; // NaN also stands for what the file says is missing
} Format;

extern const Format hdf5_format, matlab5_format, npy_format, npz_format, table_format;

// For a text table whose columns have been read. Without a `fault`, the second says why the cell is no
// number.
long long table_line_of_row(const Source *source, int row);
void table_explain(const Source *source, int row, int column, const char *fault, Error *error);

// The format is told from the content. Close the source whatever these return.
Status source_open(const char *path, TableOptions options, Source *source, Error *error);
Status source_open_bytes(const char *path, Reader bytes, TableOptions options, Source *source, Error *error);
void source_close(Source *source);

// The format's `measure`, held to the limits.
Status source_measure(Source *source, int array, ArrayShape *shape, Error *error);

// For formats to use.
// `sizes` has the first IMAGE_RANK of them, and `holds_bytes` says whether the type is uint8.
Status source_shape_of(const char *name, int rank, const uint64_t *sizes, bool holds_bytes, ArrayShape *shape,
                       Error *error);

// The path by which a library can open it; NULL if it came through a pipe or was unpacked.
static inline const char *source_plain_path(const Source *source) {
    return source->held.size == 0 ? source->path : NULL;
}

#endif
