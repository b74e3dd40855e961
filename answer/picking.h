// Greedy picks with replacement: each adds the candidate that most lowers the error of the picks' average.
#ifndef UFM_ANSWER_PICKING_H
#define UFM_ANSWER_PICKING_H

enum { MAX_CANDIDATES = 48 };

// of[i][j] is the mean product of two candidates' misses, so weights w have the error wᵀ of w.
typedef struct {
    double of[MAX_CANDIDATES][MAX_CANDIDATES];
} MissProducts;

typedef struct {
    int count;
    double sizes[MAX_CANDIDATES]; // what each would add to the predictor
    double most_size;             // of those picked; some candidate must fit
} Candidates;

// weights [count] add up to 1.
void pick_greedily(const MissProducts *products, const Candidates *candidates, double *weights);

double error_of_weights(const MissProducts *products, int count, const double *weights);

#endif
