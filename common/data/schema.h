// What a dataset's columns are, and which numbers a network gets for them.
// A row is stored as float32 *cells*, one for each column, with NaN for a gap. A network takes *features*:
// a number is one, a category has one for each level, and a date has a trend and cycles.
#ifndef UFM_DATA_SCHEMA_H
#define UFM_DATA_SCHEMA_H

#include "common/base/arena.h"
#include "common/base/text.h"

typedef enum { COLUMN_NUMBER, COLUMN_CATEGORY, COLUMN_DATE } ColumnKind;

// Of the parts of a date such as 1/2/03. Without one, only spellings that show their order are read.
typedef enum { DATE_ORDER_NONE, DATE_ORDER_DMY, DATE_ORDER_MDY, DATE_ORDER_YMD } DateOrder;

typedef struct {
    ColumnKind kind;
    // The cell of a number, or of a date in seconds since 1970, is (float)(value - offset).
    double offset;
    // The cell of a category is its position here, or levels.count for any other level. The most common
    // come first, and one that is a number is spelt as by "%.17g" or shorter: "1", not "1.0".
    TextList levels;
    bool has_gaps;       // in the training rows or the test rows; new data may have them in any input
    bool is_logarithmic; // a target that is learnt as its logarithm; its cells are not, and it has no offset

    // For reading new data.
    const double *missing; // numbers that stand for a gap
    int missing_count;
    DateOrder date_order;
    int array_width; // of the array or the table without a header in which it is known by its number; or 0
} SchemaColumn;

typedef enum {
    FEATURE_VALUE,  // the cell, which is NaN in a gap
    FEATURE_SINE,   // sin(2π (cell + offset) / parameter), and 0 in a gap
    FEATURE_COSINE, // likewise
    FEATURE_LEVEL,  // 1 if the cell is the parameter, else 0
    FEATURE_GAP,    // 1 in a gap, else 0
} FeatureKind;

typedef struct {
    FeatureKind kind;
    int column;
    double parameter;
} Feature;

typedef struct {
    TextList input_names, target_names; // UTF-8; "actions[0]" for an array's column; images have no inputs
    SchemaColumn *inputs, *targets;
    // Those of FEATURE_VALUE come first. Only they are scaled, and may be embedded.
    Feature *features;
    int feature_count, value_count;

    // For reading new data.
    TextList missing_words;  // that stand for a gap, beside the usual ones
    bool samples_in_columns; // of MATLAB's matrices
} Schema;

// Of plain numbers without gaps. The names are not copied.
Status schema_of_numbers(TextList input_names, TextList target_names, Arena *arena, Schema *schema,
                         Error *error);

// Whether each input is one feature, as it stands.
static inline bool schema_is_numeric(const Schema *schema) {
    return schema->feature_count == schema->input_names.count && schema->value_count == schema->feature_count;
}

// One feature of a row of cells.
double schema_feature(const Schema *schema, int feature, const float *cells);

#endif
