// What the coordinator and the trainers say to each other. The same bytes travel over MPI and over a
// trainer's socket; a worker rank only relays them, and starts and ends trainers on order.
#ifndef UFM_MESSAGE_MESSAGE_H
#define UFM_MESSAGE_MESSAGE_H

#include "common/base/buffer.h"

typedef enum {
    ORDER_START,   // start this trainer; body: a TrainerSetup
    ORDER_TASK,    // body: a Task
    ORDER_STOP,    // save the task's progress and report REPORT_IDLE
    ORDER_KILL,    // end this trainer, and report REPORT_DIED
    ORDER_WAIT,    // to a rank: training is over, and no heartbeat will come for a while
    ORDER_RESULTS, // to a rank: join in writing the results file; amount: the seconds that may take
    ORDER_LEAVE,   // to a rank: the run is over

    REPORT_READY,       // text: the device; of a GPU, amount: its free bytes; job_count: its multiprocessors
    REPORT_NOTICE,      // text: something that the user should know
    REPORT_BEGIN,       // the task's jobs [job, job + job_count) now train together
    REPORT_PROGRESS,    // they have reached step `amount`
    REPORT_LONG_PASS,   // they are saved at step `amount`, and no order is heeded while they are measured
    REPORT_EVENT,       // body: an Event of `job`, whose state is already durable
    REPORT_MODEL_SAVED, // of `job`, which needed nothing else
    REPORT_STATE_LOST,  // `job` could not start from its state; text: why
    REPORT_IDLE,        // the task is over; jobs without an outcome go back to the queue
    REPORT_LAST_WORDS,  // text: why the trainer is about to exit
    REPORT_UNFIT,       // likewise, where its device is to blame
    REPORT_TROUBLE,     // text: why no trainer can go on, as on a full disk; amount: the Status
    REPORT_DIED,        // from the trainer's rank; text: how
    REPORT_SIGNAL,      // a rank got a stop signal; amount: its number
    REPORT_RANK_LOST,   // text: which rank has fallen silent

    MESSAGE_HEARTBEAT, // between ranks
    MESSAGE_KIND_COUNT,
} MessageKind;

typedef struct {
    MessageKind kind;
    int worker; // the trainer's number in the whole run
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
    // Sends and empties `orders`, waits at most `wait` seconds for reports, and appends those that came.
    Status (*exchange)(void *self, Buffer *orders, double wait, Buffer *reports, Error *error);
} Link;

#endif
