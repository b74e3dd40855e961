// The MPI ranks of a run. Without a launcher this process is the only one, and MPI is never started.
// MPI's blocking calls spin, so between the short collective phases messages are posted and polled for.
#ifndef UFM_MESSAGE_RANKS_H
#define UFM_MESSAGE_RANKS_H

#include "common/base/buffer.h"
#include "common/message/launcher.h"

typedef struct {
    int rank, size;
    bool uses_mpi;
    struct Parcel *in_flight;
    double last_traffic;
} Ranks;

// The rank that the launcher gave this process, without starting MPI; 0 if there is no launcher.
static inline int ranks_launcher_rank(void) {
    return launcher_ask().rank;
}

// False in a build for one machine, which has ranks_alone.c in place of ranks.c.
bool ranks_have_mpi(void);

// Collective. Refuses to be one of several tasks with no MPI between them, each of which would run alone.
Status ranks_join(Ranks *ranks, Error *error);
void ranks_leave(Ranks *ranks);

// Ends every rank at once.
void ranks_abort(int exit_status);

// Takes the bytes over and returns at once.
Status ranks_post(Ranks *ranks, int rank, Buffer *bytes, Error *error);

// Appends one parcel and sets its sender, or sets `rank` to -1 if none has come.
Status ranks_collect(Ranks *ranks, Buffer *bytes, int *rank, Error *error);

// How long to sleep between polls: short while there is traffic, and longer when there is none.
double ranks_poll_interval(const Ranks *ranks);

// Collective. Joins every rank's bytes, or those of the ranks on this machine, in rank order on each of them.
// Running out of memory here aborts the run, as no rank could go on alone.
void ranks_share(const Ranks *ranks, bool this_machine_only, Reader mine, Buffer *all);

// The MPI library's name and version.
void ranks_describe_library(Buffer *text);

#endif
