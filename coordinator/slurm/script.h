// The batch script that `submit` writes.
#ifndef UFM_COORDINATOR_SLURM_SCRIPT_H
#define UFM_COORDINATOR_SLURM_SCRIPT_H

#include "coordinator/slurm/sbatch.h"

#define SCRIPT_NAME "job.sbatch"

typedef struct {
    const char *name;
    const char *program, *folder; // absolute
    const SlurmSection *slurm;
    const SbatchOptions *sbatch;
    TextList run_arguments;
} Script;

Status script_write(const Script *script, Buffer *out, Error *error);

#endif
