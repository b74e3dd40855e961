// An interval for the ratio of two errors, each the best of several, from paired repeats. docs/best.md has
// the reasons for its three allowances: for shared training rows, shared held-out rows, and the choosing.
#ifndef UFM_ANSWER_INTERVAL_H
#define UFM_ANSWER_INTERVAL_H

// A setting's error on each unit of the pairing: for all targets, or for one if it is a single-task network.
typedef struct {
    int target; // or ALL_TARGETS
    const double *errors;
    double sum; // of those
} PairedSetting;

// It is represented by its best setting for all targets or, if that is better, its best for each.
typedef struct {
    const PairedSetting *paired_list;
    int count, targets;
} Side;

typedef struct {
    int units;          // folds, or else seeds; at least two
    double shared_rows; // that all seeds are measured on; 0 if the units are folds
    double risk;        // that the interval misses the true ratio
} Pairing;

typedef struct {
    double least, most;
} Interval;

// Of a's error over b's. It includes the ratio of their means.
Interval ratio_interval(Side a, Side b, Pairing pairing);

// What Student's t exceeds in size with that probability. With 0 degrees of freedom, what a normal does.
double two_sided_quantile(int freedom, double probability);

#endif
