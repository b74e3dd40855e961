// The display of a run's progress: one redrawn line on a terminal, or a line now and then in a log.
#ifndef UFM_COORDINATOR_PROGRESS_H
#define UFM_COORDINATOR_PROGRESS_H

#include "common/base/buffer.h"
#include "common/folder/lease.h"

// "2 training, 8,400 steps/s, 35 s left"
void progress_describe_pace(const Progress *progress, Buffer *text);

typedef struct {
    bool terminal, drawn;
    double started_at, shown_at;
} Display;

Display display_start(void);
void display_update(Display *display, const Progress *progress);

// Call before writing anything else to standard error.
void display_clear(Display *display);

// Recent work for each second that a trainer was busy, from which the rate and the time left follow.
typedef struct {
    double work, steps, busy_seconds, seconds;
} Pace;

// Lets `seconds` pass, and forgets what is more than a minute or so old.
void pace_advance(Pace *pace, double seconds, int busy_trainers);

#endif
