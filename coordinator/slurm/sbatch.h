// The options that a user gives for sbatch, and what they ask for.
#ifndef UFM_COORDINATOR_SLURM_SBATCH_H
#define UFM_COORDINATOR_SLURM_SBATCH_H

#include "common/sweep/sweep.h"

typedef struct {
    // The sweep file's options and then the command line's, each as one word. They go on sbatch's own command
    // line, since its variables beat a script's directives.
    TextList words;
    bool gpus, may_requeue;
    const char *cores_option; // what must be added for the trainers to have cores, or NULL
} SbatchOptions;

// sbatch's variables count where no option overrides them. Refuses what would leave GPUs or cores idle.
Status sbatch_read_options(const SlurmSection *section, TextList arguments, Arena *arena,
                           SbatchOptions *options, Error *error);

// `job` is empty if sbatch names none, as with --test-only. Its other output goes to standard error.
Status sbatch_submit(const SbatchOptions *options, const char *script, ShortText *job, Error *error);

#endif
