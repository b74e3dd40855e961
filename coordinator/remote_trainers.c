#include "coordinator/remote_trainers.h"

#include "common/base/text.h"

#include <stdlib.h>

Status remote_trainers_open(Ranks *ranks, const Placement *placement, double silence_limit,
                            RemoteTrainers *remote, Error *error) {
    *remote =
        (RemoteTrainers){ranks, placement, silence_limit, .peers = calloc((size_t)ranks->size, sizeof(Peer))};
    return remote->peers ? STATUS_OK : NO_MEMORY(error);
}

static Status send_orders(RemoteTrainers *remote, Buffer *orders, Error *error) {
    bool beat = remote->clock.now - remote->beat_at >= HEARTBEAT_SECONDS;
    if (orders->size == 0 && !beat)
        return orders->failed ? NO_MEMORY(error) : STATUS_OK;
    Reader in = buffer_reader(orders);
    for (Message order; message_take(&in, &order);)
        message_put(&remote->peers[remote->placement->places[order.trainer].rank].outbox, order);
    buffer_truncate(orders, 0);
    remote->beat_at = beat ? remote->clock.now : remote->beat_at;
    for (int rank = 1; rank < remote->ranks->size; rank++) {
        Peer *peer = &remote->peers[rank];
        if (beat)
            message_put(&peer->outbox, (Message){.kind = MESSAGE_HEARTBEAT});
        if (peer->outbox.size > 0 && !peer->lost)
            TRY(ranks_post(remote->ranks, rank, &peer->outbox, error));
    }
    return STATUS_OK;
}

static void send_silence(RemoteTrainers *remote, Buffer *inbox) {
    for (int trainer = 0; trainer < remote->placement->count; trainer++) {
        const TrainerPlace *place = &remote->placement->places[trainer];
        Peer *peer = &remote->peers[place->rank];
        if (peer->lost || remote->clock.now - peer->heard_at <= remote->silence_limit)
            continue;
        peer->lost = remote->any_lost = true;
        Error text;
        error_write(&text, "rank %d on %s has been silent for %s", place->rank, place->host,
                    format_duration(remote->silence_limit).text);
        message_put(inbox, (Message){NEWS_RANK_LOST, trainer, .text = text.text});
    }
}

// One pass takes a bounded number of parcels, so that busy ranks cannot keep the coordinator here.
static Status take_news(RemoteTrainers *remote, Buffer *inbox, Error *error) {
    for (int taken = 0, sender = 0; sender >= 0 && taken < 16 * remote->ranks->size; taken++) {
        size_t before = inbox->size;
        TRY(ranks_collect(remote->ranks, inbox, &sender, error));
        if (sender >= 0 && remote->peers[sender].lost)
            buffer_truncate(inbox, before);
        else if (sender >= 0)
            remote->peers[sender].heard_at = remote->clock.now;
    }
    return STATUS_OK;
}

static Status exchange(void *self, Buffer *orders, double wait, Buffer *inbox, Error *error) {
    RemoteTrainers *remote = self;
    double deadline = clock_now() + wait;
    waking_clock_tick(&remote->clock);
    TRY(send_orders(remote, orders, error));
    TRY(take_news(remote, inbox, error));
    while (inbox->size == 0 && clock_now() < deadline) {
        clock_sleep(ranks_poll_interval(remote->ranks));
        TRY(take_news(remote, inbox, error));
    }
    send_silence(remote, inbox);
    return STATUS_OK;
}

Link remote_trainers_link(RemoteTrainers *remote) {
    return (Link){remote, exchange};
}

Status order_worker_ranks(Ranks *ranks, Message order, Error *error) {
    for (int rank = 1; rank < ranks->size; rank++) {
        Buffer parcel = {0};
        message_put(&parcel, order);
        Status status = ranks_post(ranks, rank, &parcel, error);
        buffer_free(&parcel);
        TRY(status);
    }
    return STATUS_OK;
}

void remote_trainers_close(RemoteTrainers *remote) {
    for (int rank = 0; remote->peers && rank < remote->ranks->size; rank++)
        buffer_free(&remote->peers[rank].outbox);
    free(remote->peers);
    remote->peers = NULL;
}
