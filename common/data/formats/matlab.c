#include "common/data/formats/matlab.h"

bool matlab_samples_in_rows(Source *source, SidesOf sides_of, const void *context) {
    Sides largest = {0};
    for (int i = 0; i < source->names.count; i++) {
        Sides sides = sides_of(source, i, context);
        if (sides.rows * sides.columns > largest.rows * largest.columns)
            largest = sides;
    }
    if (largest.rows == 0)
        return true;
    int votes = 0; // for rows
    for (int i = 0; i < source->names.count; i++) {
        Sides sides = sides_of(source, i, context);
        votes += (sides.rows > 1 && sides.rows == largest.rows) - (sides.columns == largest.columns);
    }
    bool in_rows = largest.rows >= largest.columns || votes > 0;
    if (source->options.samples != SAMPLES_WORKED_OUT)
        in_rows = source->options.samples == SAMPLES_IN_ROWS;
    source->has_matrices = true;
    source->samples_in_columns = !in_rows;
    buffer_print(&source->reading, "MATLAB's matrices, with a sample in each %s", in_rows ? "row" : "column");
    return in_rows;
}
