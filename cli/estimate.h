// What the jobs that are left would take on this machine.
#ifndef UFM_CLI_ESTIMATE_H
#define UFM_CLI_ESTIMATE_H

#include "cli/sweep_options.h"
#include "coordinator/ledger.h"

typedef struct {
    Hint device;
    int workers;
    double trainer_seconds, seconds; // in all, and with these workers; NaN if nothing could be measured
    // On a card with tensor cores: trainer_seconds if the fp32 jobs had each precision. Otherwise zeros.
    double trainer_seconds_in[PRECISION_BF16 + 1];
    double memory, disk; // bytes: for the largest job's trainer, and added to the folder
} Estimate;

// Trains the kinds of network with the most work for a moment each, and scales by the cost model.
Status estimate_backlog(const Manifest *manifest, const Ledger *ledger, const SweepOptions *options,
                        Estimate *estimate, Error *error);

#endif
