// What a predictor knows beside its predictions: how far off they may be, which rows it can speak for, and
// which inputs matter. A file may lack any of the three, and then that part's arrays are NULL.
#ifndef UFM_MODEL_EXTRAS_H
#define UFM_MODEL_EXTRAS_H

#include "common/data/schema.h"
#include "common/model/metadata.h"

// For a prediction p on which the members have a weighted deviation s, half of the interval is
//
//     factor × noise × (s + spread_floor)^spread_power × (|p| + value_floor)^value_power
//
// with the factor interpolated between levels, and `noise` from the predictor's networks for it, or 1. For a
// logarithmic target, s and the half are those of the logarithm.
typedef struct {
    int level_count;
    double *levels;  // ascending from 0
    double *factors; // [targets][levels]; infinite where there were too few rows
    // Each is [targets].
    double *rows;  // how many independent rows the calibration was worth
    double *least; // below which no interval reaches; may be minus infinity
    double *spread_floor, *spread_power, *value_floor, *value_power;
} Intervals;

// A row is far from the cloud if whitening × (its cells − mean) is beyond the radius of every centre.
typedef struct {
    int column_count, centre_count;
    double *columns, *mean; // [columns]; the first are positions among the inputs
    double *whitening;      // [columns][columns]
    double *centres;        // [centres][columns]
    double *radius;         // one number
} Cloud;

// Each array is [inputs], and in terms of cells.
typedef struct {
    double *least, *most; // that were seen
    double *low, *high;   // beyond which a cell is outside
    double *takes_gaps;   // 1 or 0
    Cloud cloud;
} Domain;

typedef struct {
    Intervals intervals;
    Domain domain;
    double *importance; // [inputs]: the fall in R², averaged over targets, when the input is shuffled
} Extras;

// These give each array of the part its room, by the part's counts.
Status intervals_start(const Schema *schema, Arena *arena, Intervals *intervals, Error *error);
Status domain_start(const Schema *schema, Arena *arena, Domain *domain, Error *error); // but for its cloud
Status cloud_start(Arena *arena, Cloud *cloud, Error *error);

// As float64 tensors, which point into the extras.
void extras_write(const Extras *extras, const Schema *schema, FileBuilder *builder);
Status extras_read(const TensorFile *file, const Schema *schema, Arena *arena, Extras *extras, Error *error);

#endif
