// The ranks of a build without MPI: there is only ever this one.
#include "common/message/ranks.h"

#include <stdlib.h>

bool ranks_have_mpi(void) {
    return false;
}

Status ranks_join(Ranks *ranks, Error *error) {
    *ranks = (Ranks){.size = 1};
    if (!launcher_started_others())
        return STATUS_OK;
    return BAD_INPUT(error,
                     "several tasks were started, and this build of ufmsweep has no MPI; start it once, "
                     "without mpirun, and it uses every core, or build it with MPI for several machines");
}

void ranks_leave(Ranks *ranks) {
    (void)ranks;
}

void ranks_abort(int exit_status) {
    exit(exit_status);
}

Status ranks_post(Ranks *ranks, int rank, Buffer *bytes, Error *error) {
    (void)ranks, (void)bytes;
    return FAIL(error, "there is no rank %d in a build without MPI", rank);
}

Status ranks_collect(Ranks *ranks, Buffer *bytes, int *rank, Error *error) {
    (void)ranks, (void)bytes, (void)error;
    *rank = -1;
    return STATUS_OK;
}

double ranks_poll_interval(const Ranks *ranks) {
    (void)ranks;
    return 1;
}

void ranks_share(const Ranks *ranks, bool this_machine_only, Reader mine, Buffer *all) {
    (void)ranks, (void)this_machine_only;
    buffer_put(all, mine.bytes, mine.size);
}

void ranks_describe_library(Buffer *text) {
    buffer_print(text, "none: this build is for one machine");
}
