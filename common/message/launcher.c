#include "common/message/launcher.h"

#include <stdlib.h>
#include <string.h>

static int number_in(const char *variable) {
    const char *value = getenv(variable);
    return value ? (int)strtol(value, NULL, 10) : 0;
}

// PMIx has no variable for the size. Slurm's counts only if Slurm is the launcher, and not just around it.
Launch launcher_ask(void) {
    if (getenv("OMPI_COMM_WORLD_RANK"))
        return (Launch){true, number_in("OMPI_COMM_WORLD_RANK"), number_in("OMPI_COMM_WORLD_SIZE")};
    const char *space = getenv("PMIX_NAMESPACE");
    bool by_slurm = space && strncmp(space, "slurm.", strlen("slurm.")) == 0;
    if (getenv("PMIX_RANK"))
        return (Launch){true, number_in("PMIX_RANK"), by_slurm ? number_in("SLURM_STEP_NUM_TASKS") : 0};
    return (Launch){getenv("PMI_RANK") != NULL, number_in("PMI_RANK"), number_in("PMI_SIZE")};
}

bool launcher_started_others(void) {
    Launch launch = launcher_ask();
    return launch.present ? launch.size > 1 || launch.rank > 0 : number_in("SLURM_PROCID") > 0;
}
