#include "worker/local_trainers.h"

#include "common/base/clock.h"
#include "common/base/signals.h"
#include "common/base/text.h"
#include "worker/trainer/trainer.h"

#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static const double SECONDS_TO_EXIT = 0.5;

Status local_trainers_open(const Placement *placement, int rank, LocalTrainers *local, Error *error) {
    *local = (LocalTrainers){0};
    for (int i = 0; i < placement->count; i++) {
        local->first_trainer += placement->places[i].rank < rank;
        local->count += placement->places[i].rank == rank;
    }
    local->processes = ARENA_NEW(&local->arena, TrainerProcess, local->count);
    local->interests = ARENA_NEW(&local->arena, struct pollfd, local->count);
    if (!local->processes || !local->interests || setenv("OPENBLAS_NUM_THREADS", "1", 1) != 0) {
        local->count = 0;
        return NO_MEMORY(error);
    }
    for (int i = 0; i < local->count; i++)
        local->processes[i] =
            (TrainerProcess){&placement->places[local->first_trainer + i], .channel = {.socket = -1}};
    return STATUS_OK;
}

// Launchers and terminals signal a whole process group, so trainers are born with the stop signals blocked.
// /proc/self/exe is this very program, even if its file has been replaced since.
static int spawn(TrainerProcess *process, int socket) {
    char program[] = "ufmsweep", command[] = TRAINER_COMMAND, cpu[] = "cpu", cuda[] = "cuda", index[16];
    snprintf(index, sizeof index, "%d", process->place->gpu);
    bool gpu = process->place->kind == DEVICE_CUDA;
    char *arguments[] = {program, command, gpu ? cuda : cpu, gpu ? index : NULL, NULL};
    sigset_t blocked = stop_signals();
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &blocked);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO);
    int failure = posix_spawn(&process->id, "/proc/self/exe", &actions, &attributes, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

static Status start_process(TrainerProcess *process, Error *error) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return FAIL_ERRNO(error, "could not be given a socket");
    int failure = spawn(process, ends[1]);
    close(ends[1]);
    process->channel.socket = ends[0];
    if (!failure)
        return STATUS_OK;
    process->id = 0;
    channel_close(&process->channel);
    return FAIL(error, "could not be started: %s", strerror(failure));
}

static void obey(LocalTrainers *local, Message order, Buffer *inbox) {
    TrainerProcess *process = &local->processes[order.trainer - local->first_trainer];
    Error error;
    if (order.kind == ORDER_START && !process->id && start_process(process, &error) != STATUS_OK)
        message_put(inbox, (Message){NEWS_DIED, order.trainer, .text = error.text});
    if (!process->id)
        return;
    if (order.kind == ORDER_KILL)
        kill(process->id, SIGKILL);
    else
        message_put(&process->channel.outbox, order);
}

// False if the process is still there at the deadline.
static bool reap(TrainerProcess *process, double deadline, int *wait_status) {
    while (waitpid(process->id, wait_status, WNOHANG) == 0) {
        if (clock_now() > deadline)
            return false;
        clock_sleep(0.001);
    }
    process->id = 0;
    return true;
}

// A process that is stuck in a driver can outlast even SIGKILL, and is then left to the system.
static int end_process(TrainerProcess *process, double deadline) {
    int wait_status = 0;
    if (!reap(process, deadline, &wait_status)) {
        kill(process->id, SIGKILL);
        reap(process, clock_now() + 4 * SECONDS_TO_EXIT, &wait_status);
    }
    process->id = 0;
    channel_close(&process->channel);
    return wait_status;
}

static void send_death(TrainerProcess *process, int trainer, Buffer *inbox) {
    int wait_status = end_process(process, clock_now() + SECONDS_TO_EXIT), number = WTERMSIG(wait_status);
    Error how;
    if (WIFSIGNALED(wait_status))
        error_write(&how, "was ended by signal %d (%s)%s", number, strsignal(number),
                    number == SIGKILL ? ", as when memory runs out" : "");
    else
        error_write(&how, "exited with status %d", WEXITSTATUS(wait_status));
    message_put(inbox, (Message){NEWS_DIED, trainer, .text = how.text});
}

static void listen_to(TrainerProcess *process, int trainer, Buffer *inbox) {
    channel_transfer(&process->channel);
    for (Message news; channel_take(&process->channel, &news);) {
        news.trainer = trainer;
        message_put(inbox, news);
    }
    if (process->channel.closed)
        send_death(process, trainer, inbox);
}

static Status exchange(void *self, Buffer *orders, double wait, Buffer *inbox, Error *error) {
    LocalTrainers *local = self;
    Reader in = buffer_reader(orders);
    for (Message order; message_take(&in, &order);)
        obey(local, order, inbox);
    buffer_truncate(orders, 0);
    for (int i = 0; i < local->count; i++)
        local->interests[i] = channel_interest(&local->processes[i].channel);
    int ready = poll(local->interests, (nfds_t)local->count, (int)(1000 * wait + 0.5));
    if (ready < 0 && errno != EINTR)
        return FAIL_ERRNO(error, "cannot wait for the trainers");
    for (int i = 0; i < local->count && ready > 0; i++)
        if (local->interests[i].revents)
            listen_to(&local->processes[i], local->first_trainer + i, inbox);
    return inbox->failed || orders->failed ? NO_MEMORY(error) : STATUS_OK;
}

Link local_trainers_link(LocalTrainers *local) {
    return (Link){local, exchange};
}

void local_trainers_close(LocalTrainers *local) {
    for (int i = 0; i < local->count; i++)
        if (local->processes[i].id)
            shutdown(local->processes[i].channel.socket, SHUT_RDWR);
    double deadline = clock_now() + SECONDS_TO_EXIT;
    for (int i = 0; i < local->count; i++)
        if (local->processes[i].id)
            end_process(&local->processes[i], deadline);
    arena_free(&local->arena);
    *local = (LocalTrainers){0};
}
