// The bodies of the orders that a trainer gets.
#ifndef UFM_MESSAGE_ORDERS_H
#define UFM_MESSAGE_ORDERS_H

#include "common/folder/states.h"
#include "common/job/job.h"

typedef struct {
    const char *folder; // absolute
    double checkpoint_every;
    bool save_models, keep_state;
    int threads; // on a CPU; 0 for one, and more whenever the coordinator orders
    bool on_cpu; // in place of the GPU that it was started for
} TrainerSetup;

typedef struct {
    Job job;
    InitInfo init;   // if the job has one
    StateRef start;  // none for a start from the beginning
    bool model_only; // it is done, and `start` is its final state
} PackJob;

// A pack: jobs that can train in lockstep. backlog_appraise lists what they share.
typedef struct {
    DatasetInfo dataset;
    Architecture architecture;
    int pause_epoch; // where they are to wait at a rung of halving, or 0
    int job_count;
    PackJob *jobs;
} PackOrder;

static inline JobContext pack_job_context(const PackOrder *pack_order, const PackJob *job) {
    bool has_init = job->job.settings.of[KEY_INIT] != NO_INIT;
    return (JobContext){&pack_order->dataset, &pack_order->architecture, has_init ? &job->init : NULL};
}

// What is decoded lives in the arena.
void setup_encode(const TrainerSetup *setup, Buffer *out);
Status setup_decode(Reader in, Arena *arena, TrainerSetup *setup, Error *error);
void pack_order_encode(const PackOrder *pack_order, Buffer *out);
Status pack_order_decode(Reader in, Arena *arena, PackOrder *pack_order, Error *error);

#endif
