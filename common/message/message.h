// What the coordinator and the trainers say to each other. The same bytes travel over MPI and over a
// trainer's socket; a worker rank only relays them, and starts and ends trainers on order.
#ifndef UFM_MESSAGE_MESSAGE_H
#define UFM_MESSAGE_MESSAGE_H

#include "common/base/buffer.h"

typedef enum {
    ORDER_START,   // start this trainer; body: a TrainerSetup
    ORDER_PACK,    // body: a PackOrder
    ORDER_THREADS, // train the rest of the pack on `amount` threads
    ORDER_TIMING,  // body: a Timing
    ORDER_STOP,    // save the pack's progress and send NEWS_IDLE
    ORDER_KILL,    // end this trainer, and send NEWS_DIED
    ORDER_WAIT,    // to a rank: training is over, and no heartbeat will come for a while
    ORDER_RESULTS, // to a rank: join in writing the results file; amount: the seconds that may take
    ORDER_LEAVE,   // to a rank: the run is over

    NEWS_READY,       // text: the device; of a GPU, amount: its free bytes; job_count: its multiprocessors
    NEWS_TIMED,       // body: the seconds that an ORDER_TIMING asked for
    NEWS_NOTICE,      // text: something that the user should know
    NEWS_BEGIN,       // the order's jobs [job, job + job_count) now train together
    NEWS_PROGRESS,    // they have reached step `amount`; body: each one's last errors, by split
    NEWS_LONG_PASS,   // they are saved at step `amount`, and no order is heeded while they are measured
    NEWS_EVENT,       // body: an Event of `job`, whose state is already durable
    NEWS_MODEL_SAVED, // of `job`, which needed nothing else
    NEWS_STATE_LOST,  // `job` could not start from its state; text: why
    NEWS_IDLE,        // the order is over; jobs without an outcome go back to the queue
    NEWS_LAST_WORDS,  // text: why the trainer is about to exit
    NEWS_UNFIT,       // likewise, where its device is to blame
    NEWS_TROUBLE,     // text: why no trainer can go on, as on a full disk; amount: the Status
    NEWS_DIED,        // from the trainer's rank; text: how
    NEWS_SIGNAL,      // a rank got a stop signal; amount: its number
    NEWS_RANK_LOST,   // text: which rank has fallen silent

    MESSAGE_HEARTBEAT, // between ranks
    MESSAGE_KIND_COUNT,
} MessageKind;

typedef struct {
    MessageKind kind;
    int trainer; // the trainer's number in the whole run
    int job, job_count;
    int64_t amount;
    const char *text; // NULL is sent as ""
    Reader body;
} Message;

void message_put(Buffer *out, Message message);

// False, with `in` unchanged, unless it starts with a whole message. The message points into `in`.
bool message_take(Reader *in, Message *message);

// The coordinator's way to its trainers, wherever they run.
typedef struct {
    void *self;
    // Sends and empties `orders`, waits at most `wait` seconds for news, and appends what came.
    Status (*exchange)(void *self, Buffer *orders, double wait, Buffer *inbox, Error *error);
} Link;

#endif
