// MPI's own errors keep their default handler, which ends all ranks.
#include "common/message/ranks.h"

#include "common/base/clock.h"
#include "common/base/macros.h"
#include "common/base/text.h"

#include <limits.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

enum { PARCEL_TAG = 1 };

typedef struct Parcel {
    struct Parcel *next;
    MPI_Request request;
    Buffer bytes;
} Parcel;

// A task can start MPI only once, and the task may be a shell, so a lone one never does.
Status ranks_join(Ranks *ranks, Error *error) {
    Launch launch = launcher_ask();
    *ranks = (Ranks){.size = 1, .uses_mpi = launch.present && launch.size != 1};
    if (ranks->uses_mpi) {
        MPI_Init(NULL, NULL);
        MPI_Comm_rank(MPI_COMM_WORLD, &ranks->rank);
        MPI_Comm_size(MPI_COMM_WORLD, &ranks->size);
    }
    if (ranks->size > 1 || !launcher_started_others())
        return STATUS_OK;
    ranks_leave(ranks);
    return BAD_INPUT(error,
                     "several tasks were started without MPI between them; give srun --mpi=pmix, or use "
                     "the mpirun of the MPI that `ufmsweep doctor` names");
}

static void free_delivered(Ranks *ranks) {
    for (Parcel **place = &ranks->in_flight; *place;) {
        Parcel *parcel = *place;
        int delivered;
        MPI_Test(&parcel->request, &delivered, MPI_STATUS_IGNORE);
        if (!delivered) {
            place = &parcel->next;
            continue;
        }
        *place = parcel->next;
        buffer_free(&parcel->bytes);
        free(parcel);
    }
}

static void discard_arrivals(Ranks *ranks) {
    Buffer late = {0};
    Error ignored;
    for (int sender = 0; sender >= 0 && ranks_collect(ranks, &late, &sender, &ignored) == STATUS_OK;)
        buffer_truncate(&late, 0);
    buffer_free(&late);
    clock_sleep(0.001);
}

// A large parcel is delivered only once it is received, so every rank goes on receiving until all have none.
void ranks_leave(Ranks *ranks) {
    if (!ranks->uses_mpi)
        return;
    while (ranks->in_flight)
        discard_arrivals(ranks);
    MPI_Request barrier;
    MPI_Ibarrier(MPI_COMM_WORLD, &barrier);
    for (int passed = 0; !passed; MPI_Test(&barrier, &passed, MPI_STATUS_IGNORE))
        discard_arrivals(ranks);
    MPI_Finalize();
}

void ranks_abort(int exit_status) {
    MPI_Abort(MPI_COMM_WORLD, exit_status);
}

Status ranks_post(Ranks *ranks, int rank, Buffer *bytes, Error *error) {
    Parcel *parcel = bytes->failed || bytes->size > INT_MAX ? NULL : malloc(sizeof *parcel);
    if (!parcel)
        return NO_MEMORY(error);
    *parcel = (Parcel){.next = ranks->in_flight, .bytes = *bytes};
    *bytes = (Buffer){0};
    ranks->in_flight = parcel;
    ranks->last_traffic = clock_now();
    MPI_Isend(parcel->bytes.bytes, (int)parcel->bytes.size, MPI_BYTE, rank, PARCEL_TAG, MPI_COMM_WORLD,
              &parcel->request);
    return STATUS_OK; // NOLINT(clang-analyzer-optin.mpi.MPI-Checker): free_delivered completes the request
}

Status ranks_collect(Ranks *ranks, Buffer *bytes, int *rank, Error *error) {
    free_delivered(ranks);
    int arrived = 0, size;
    MPI_Status envelope;
    for (int tries = 0; tries < 2 && !arrived; tries++) // Open MPI makes progress only after it has looked
        MPI_Iprobe(MPI_ANY_SOURCE, PARCEL_TAG, MPI_COMM_WORLD, &arrived, &envelope);
    *rank = arrived ? envelope.MPI_SOURCE : -1;
    if (!arrived)
        return STATUS_OK;
    MPI_Get_count(&envelope, MPI_BYTE, &size);
    void *place = buffer_extend(bytes, (size_t)size);
    if (!place)
        return NO_MEMORY(error);
    MPI_Recv(place, size, MPI_BYTE, *rank, PARCEL_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    ranks->last_traffic = clock_now();
    return STATUS_OK;
}

double ranks_poll_interval(const Ranks *ranks) {
    return clock_now() - ranks->last_traffic < 0.03 ? 0.001 : 0.01;
}

static void share_within(MPI_Comm group, Reader mine, Buffer *all) {
    int count, size = (int)mine.size;
    MPI_Comm_size(group, &count);
    int *sizes = calloc(2 * (size_t)count + 1, sizeof(int));
    void *place = NULL;
    if (sizes && !mine.failed) {
        int *offsets = sizes + count;
        MPI_Allgather(&size, 1, MPI_INT, sizes, 1, MPI_INT, group);
        for (int i = 0; i < count; i++)
            offsets[i + 1] = offsets[i] + sizes[i];
        place = buffer_extend(all, (size_t)offsets[count]);
        if (place)
            MPI_Allgatherv(mine.bytes, size, MPI_BYTE, place, sizes, offsets, MPI_BYTE, group);
    }
    free(sizes);
    if (!place) {
        tell_user("out of memory");
        ranks_abort(EXIT_FAILURE);
    }
}

void ranks_share(const Ranks *ranks, bool this_machine_only, Reader mine, Buffer *all) {
    if (ranks->size == 1) {
        buffer_put(all, mine.bytes, mine.size);
    } else if (this_machine_only) {
        MPI_Comm machine;
        MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, ranks->rank, MPI_INFO_NULL, &machine);
        share_within(machine, mine, all);
        MPI_Comm_free(&machine);
    } else {
        share_within(MPI_COMM_WORLD, mine, all);
    }
}

bool ranks_have_mpi(void) {
    return true;
}

void ranks_describe_library(Buffer *text) {
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Get_library_version(version, &length);
    buffer_print(text, "%.*s", (int)strcspn(version, ",\n"), version);
}
