// Launchers differ: srun may show each rank one GPU, and mpirun shows every rank all of them. So ranks
// compare GPUs by UUID and cores by number, and each works out the same shares from the same lists.
#include "worker/placing.h"

#include "common/base/macros.h"
#include "common/base/map.h"
#include "common/job/hash.h"
#include "worker/engine/engine.h"
#include "worker/quota.h"

#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    DeviceKind kind;
    DeviceInfo gpus[MAX_GPUS];
    uint64_t ids[CPU_SETSIZE];
    int count;
    Error why_no_gpu;
    int cores; // beside GPUs too
    double memory;
} Sight;

static int granted_count(const Claim *claim) {
    int count = 0;
    for (int i = 0; i < claim->count; i++)
        count += claim->granted[i];
    return count;
}

static int position_of(const Claim *claim, uint64_t id) {
    for (int i = 0; i < claim->count; i++)
        if (claim->ids[i] == id)
            return i;
    return -1;
}

// Among equals, the rank that sees least has the fewest other chances.
static void grant_to_poorest(Claim *claims, int count, uint64_t id) {
    Claim *poorest = NULL;
    int least = INT_MAX;
    for (Claim *claim = claims; claim < claims + count; claim++) {
        int wealth =
            position_of(claim, id) < 0 ? INT_MAX : granted_count(claim) * (CPU_SETSIZE + 1) + claim->count;
        if (wealth < least) {
            poorest = claim;
            least = wealth;
        }
    }
    if (poorest)
        poorest->granted[position_of(poorest, id)] = true;
}

static Status share_least_used(Claim *claim, Map *users, Error *error) {
    int best = 0;
    for (int i = 1; i < claim->count; i++)
        if (map_get(users, claim->ids[i]) < map_get(users, claim->ids[best]))
            best = i;
    claim->granted[best] = true;
    return map_put(users, claim->ids[best], map_get(users, claim->ids[best]) + 1, error);
}

Status share_claims(Claim *claims, int count, Error *error) {
    Map users = {0};
    Status status = STATUS_OK;
    for (const Claim *claim = claims; claim < claims + count; claim++) {
        for (int i = 0; i < claim->count && status == STATUS_OK; i++) {
            if (map_get(&users, claim->ids[i]) != MAP_ABSENT)
                continue;
            grant_to_poorest(claims, count, claim->ids[i]);
            status = map_put(&users, claim->ids[i], 1, error);
        }
    }
    for (Claim *claim = claims; claim < claims + count && status == STATUS_OK; claim++)
        if (claim->count > 0 && granted_count(claim) == 0)
            status = share_least_used(claim, &users, error);
    map_free(&users);
    return status;
}

static void look_for_cores(Sight *sight) {
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) != 0) { // more cores than the set can hold
        CPU_ZERO(&cores);
        for (int core = 0; core < CPU_SETSIZE; core++)
            CPU_SET(core, &cores);
    }
    const char *allocated = getenv("SLURM_CPUS_ON_NODE"); // not every site confines a job to its cores
    Quota quota = quota_read("/proc/self/cgroup", "/sys/fs/cgroup");
    double most = fmin(allocated ? strtod(allocated, NULL) : CPU_SETSIZE, ceil(quota.cores));
    for (int core = 0; core < CPU_SETSIZE && sight->count < MAX(most, 1); core++)
        if (CPU_ISSET(core, &cores))
            sight->ids[sight->count++] = (uint64_t)core;
    sight->cores = sight->count;
    sight->memory = quota.memory;
}

static void look_around(DeviceChoice choice, Sight *sight) {
    look_for_cores(sight);
    error_write(&sight->why_no_gpu, "--device cpu");
    Status found = choice == USE_CPU
                       ? STATUS_FAILURE
                       : device_list_gpus(sight->gpus, MAX_GPUS, &sight->count, &sight->why_no_gpu);
    if (found == STATUS_OK) {
        sight->kind = DEVICE_CUDA;
        for (int i = 0; i < sight->count; i++)
            sight->ids[i] = hash_bytes(0, sight->gpus[i].uuid, strlen(sight->gpus[i].uuid));
        return;
    }
    sight->count = choice == USE_CUDA ? 0 : sight->cores;
    if (choice != USE_CPU)
        error_add_context(&sight->why_no_gpu, "no usable GPU");
    if (choice == USE_ANY_DEVICE && found == STATUS_BAD_INPUT)
        error_add_context(&sight->why_no_gpu, "warning");
}

static Status decode_claims(Reader in, int rank, Arena *arena, const bool **granted, Error *error) {
    Claim *claims = NULL;
    int count = 0;
    for (; in.size > 0 && !in.failed; count++) {
        claims = arena_grow(arena, claims, (size_t)count, sizeof *claims);
        if (!claims)
            return NO_MEMORY(error);
        bool mine = read_int(&in, INT_MAX) == rank;
        Claim *claim = &claims[count];
        claim->count = read_int(&in, CPU_SETSIZE);
        claim->ids = read_array(&in, arena, (size_t)claim->count, sizeof(uint64_t));
        claim->granted = ARENA_NEW(arena, bool, claim->count);
        in.failed |= !claim->granted;
        *granted = mine ? claim->granted : *granted;
    }
    return in.failed || !*granted ? NO_MEMORY(error) : share_claims(claims, count, error);
}

static Status claim_share(const Ranks *ranks, const Sight *sight, Arena *arena, const bool **granted,
                          Error *error) {
    Buffer mine = {0}, all = {0};
    buffer_put_count(&mine, (uint64_t)ranks->rank);
    buffer_put_count(&mine, (uint64_t)sight->count);
    buffer_put(&mine, sight->ids, sizeof(uint64_t) * sight->count);
    ranks_share(ranks, true, buffer_reader(&mine), &all);
    Status status = decode_claims(buffer_reader(&all), ranks->rank, arena, granted, error);
    buffer_free(&mine);
    buffer_free(&all);
    return status;
}

// A place that is not usable carries the reason in place of its device.
static void encode_place(TrainerPlace place, bool usable, Buffer *out) {
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    int counts[] = {usable,    place.rank,  place.turn,       (int)place.kind,
                    place.gpu, place.cores, place.lacks_cores};
    for (int i = 0; i < COUNT_OF(counts); i++)
        buffer_put_count(out, (uint64_t)counts[i]);
    buffer_put_double(out, place.memory);
    buffer_put_text(out, host);
    buffer_put_text(out, place.device);
}

static void encode_places(const Ranks *ranks, const Sight *sight, const bool *granted, TrainerRequest request,
                          Buffer *out) {
    int share[CPU_SETSIZE], count = 0;
    for (int i = 0; i < sight->count; i++)
        if (granted[i])
            share[count++] = i;
    Error device = sight->why_no_gpu;
    TrainerPlace place = {ranks->rank, .kind = sight->kind, .device = device.text, .cores = sight->cores,
                          .memory = sight->memory};
    if (count == 0)
        encode_place(place, false, out);
    int threads = sight->kind == DEVICE_CPU ? MAX(request.threads, 1) : 1;
    int trainers = request.trainers ? request.trainers : MAX(count / threads, 1);
    place.lacks_cores =
        (long)trainers * threads > sight->cores && sight->cores < sysconf(_SC_NPROCESSORS_ONLN);
    for (; count > 0 && place.turn < trainers; place.turn++) {
        place.gpu = share[place.turn % count];
        if (sight->kind == DEVICE_CUDA)
            error_write(&device, "GPU %d (%s, %s)", place.gpu, sight->gpus[place.gpu].name,
                        sight->gpus[place.gpu].uuid);
        encode_place(place, true, out);
    }
}

static Status decode_placement(Reader in, Placement *placement, Error *error) {
    in.bytes = arena_copy(&placement->arena, in.bytes, in.size);
    while (in.size > 0) {
        bool usable = read_int(&in, 1);
        TrainerPlace place = {.rank = read_int(&in, INT_MAX)};
        place.turn = read_int(&in, INT_MAX);
        place.kind = (DeviceKind)read_int(&in, DEVICE_CUDA);
        place.gpu = read_int(&in, INT_MAX);
        place.cores = read_int(&in, INT_MAX);
        place.lacks_cores = read_int(&in, 1);
        place.memory = read_double(&in);
        place.host = read_text(&in);
        place.device = read_text(&in);
        placement->places =
            arena_grow(&placement->arena, placement->places, (size_t)placement->count, sizeof place);
        if (in.failed || !placement->places)
            return NO_MEMORY(error);
        if (!usable)
            return BAD_INPUT(error, "rank %d on %s: %s; --device cpu trains on the processor", place.rank,
                             place.host, place.device);
        placement->places[placement->count++] = place;
    }
    return STATUS_OK;
}

Status place_trainers(const Ranks *ranks, TrainerRequest request, Placement *placement, Error *error) {
    *placement = (Placement){.cpu_will_do = request.device == USE_ANY_DEVICE};
    Sight sight = {.kind = DEVICE_CPU};
    bool working = ranks->rank > 0 || ranks->size == 1;
    if (working)
        look_around(request.device, &sight);
    const bool *granted = NULL;
    Buffer mine = {0}, all = {0};
    if (claim_share(ranks, &sight, &placement->arena, &granted, error) != STATUS_OK)
        encode_place((TrainerPlace){ranks->rank, .device = error->text}, false, &mine);
    else if (working)
        encode_places(ranks, &sight, granted, request, &mine);
    ranks_share(ranks, false, buffer_reader(&mine), &all);
    Status status = decode_placement(buffer_reader(&all), placement, error);
    buffer_free(&mine);
    buffer_free(&all);
    return status;
}
