// What the jobs that are left would take on this machine.
#ifndef UFM_COORDINATOR_PLAN_ESTIMATE_H
#define UFM_COORDINATOR_PLAN_ESTIMATE_H

#include "common/folder/ledger.h"
#include "common/job/cost.h"

typedef struct {
    double trainer_seconds,
        seconds; // in all, and with the gauge's trainers; NaN if nothing could be measured
    // On a card with tensor cores: trainer_seconds if the fp32 jobs had each precision. Otherwise zeros.
    double trainer_seconds_in[PRECISION_BF16 + 1];
    double work, full_work; // as halving is expected to leave it, and without halving
    double memory, disk;    // bytes: for the largest job's trainer, and added to the folder
} Estimate;

// Trains the kinds of network with the most work for a moment each, and scales by the cost model.
// `models_in` is as for backlog_queue. Without a gauge, no time is estimated.
Status estimate_backlog(const Manifest *manifest, const Ledger *ledger, const char *models_in,
                        bool keep_state, const Gauge *gauge, Estimate *estimate, Error *error);

#endif
