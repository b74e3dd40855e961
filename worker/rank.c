#include "worker/rank.h"

#include "common/base/signals.h"
#include "common/base/text.h"
#include "common/message/heartbeat.h"
#include "common/results/file.h"
#include "worker/local_trainers.h"

typedef struct {
    Ranks *ranks;
    LocalTrainers local;
    Buffer parcel, orders, inbox;
    WakingClock clock;
    double heard_at, spoke_at;
    bool watching; // the coordinator is quiet while it reads the data, and again while it writes the results
    bool told_of_signal, dismissed;
} Rank;

static void join_in_writing(Rank *rank, double seconds) {
    local_trainers_close(&rank->local);
    buffer_truncate(&rank->orders, 0); // those that came with this one have no trainer to go to
    Error ignored;                     // rank 0 gets the same status, and then writes alone
    watchdog_set(seconds);
    results_write_together(NULL, NULL, &ignored);
    watchdog_set(0);
}

static Status take_orders(Rank *rank, Error *error) {
    for (int sender = 0; sender >= 0;)
        TRY(ranks_collect(rank->ranks, &rank->parcel, &sender, error));
    Reader in = buffer_reader(&rank->parcel);
    for (Message order; message_take(&in, &order);) {
        rank->heard_at = rank->clock.now;
        rank->watching = order.kind != ORDER_WAIT && order.kind != ORDER_RESULTS;
        rank->dismissed |= order.kind == ORDER_LEAVE;
        if (order.kind == ORDER_RESULTS)
            join_in_writing(rank, (double)order.amount);
        else if (order.kind <= ORDER_KILL)
            message_put(&rank->orders, order);
    }
    buffer_truncate(&rank->parcel, 0);
    return STATUS_OK;
}

static Status send_news(Rank *rank, Error *error) {
    if (stop_signal_received() && !rank->told_of_signal) {
        message_put(&rank->inbox, (Message){NEWS_SIGNAL, .amount = stop_signal_received()});
        rank->told_of_signal = true;
    }
    if (rank->watching && rank->clock.now - rank->spoke_at >= HEARTBEAT_SECONDS)
        message_put(&rank->inbox, (Message){.kind = MESSAGE_HEARTBEAT});
    if (rank->inbox.size == 0)
        return STATUS_OK;
    rank->spoke_at = rank->clock.now;
    return ranks_post(rank->ranks, 0, &rank->inbox, error);
}

static Status relay(Rank *rank, double silence_limit, Error *error) {
    for (;;) {
        double now = waking_clock_tick(&rank->clock);
        TRY(take_orders(rank, error));
        if (rank->dismissed)
            return STATUS_OK;
        if (rank->watching && now - rank->heard_at > silence_limit)
            return FAIL(error, "the coordinator has been silent for %s", format_duration(silence_limit).text);
        Link trainers = local_trainers_link(&rank->local);
        TRY(trainers.exchange(trainers.self, &rank->orders, ranks_poll_interval(rank->ranks), &rank->inbox,
                              error));
        TRY(send_news(rank, error));
    }
}

Status rank_serve(Ranks *ranks, const Placement *placement, double silence_limit, Error *error) {
    Rank rank = {.ranks = ranks};
    Status status = local_trainers_open(placement, ranks->rank, &rank.local, error);
    if (status == STATUS_OK)
        status = relay(&rank, silence_limit, error);
    local_trainers_close(&rank.local);
    buffer_free(&rank.parcel);
    buffer_free(&rank.orders);
    buffer_free(&rank.inbox);
    return status;
}
