// The MPI ranks of a run. Without other ranks the team is this process, and MPI is never started.
// MPI's blocking calls spin, so between the short collective phases messages are posted and polled for.
#ifndef UFM_MESSAGE_TEAM_H
#define UFM_MESSAGE_TEAM_H

#include "common/base/buffer.h"

typedef struct {
    int rank, size;
    bool uses_mpi;
    struct Parcel *in_flight;
    double last_traffic;
} Team;

// The rank that the launcher gave this process, without starting MPI; 0 if there is no launcher.
int team_launcher_rank(void);

// Collective. Refuses to be one of several tasks with no MPI between them, each of which would run alone.
Status team_join(Team *team, Error *error);
void team_leave(Team *team);

// Ends every rank at once.
void team_abort(int exit_status);

// Takes the bytes over and returns at once.
Status team_post(Team *team, int rank, Buffer *bytes, Error *error);

// Appends one parcel and sets its sender, or sets `rank` to -1 if none has come.
Status team_collect(Team *team, Buffer *bytes, int *rank, Error *error);

// How long to sleep between polls: short while there is traffic, and longer when there is none.
double team_poll_interval(const Team *team);

// Collective. Joins every rank's bytes, or those of the ranks on this machine, in rank order on each of them.
// Running out of memory here aborts the run, as no rank could go on alone.
void team_share(const Team *team, bool this_machine_only, Reader mine, Buffer *all);

// The MPI library's name and version.
void team_describe_library(Buffer *text);

#endif
