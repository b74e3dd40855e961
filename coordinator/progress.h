// The display of a run's progress: one redrawn line on a terminal, or a line now and then in a log.
#ifndef UFM_COORDINATOR_PROGRESS_H
#define UFM_COORDINATOR_PROGRESS_H

#include "common/base/buffer.h"
#include "common/folder/lease.h"

// Two lines: who runs the sweep, and "2 of 2 workers busy, 2 training, 8,400 steps/s, 35 s left".
void progress_describe_run(const Holder *holder, Buffer *text);

// " 42% [###.....] ", or without room for a bar " 42% ".
void progress_draw_bar(double fraction, int room, Buffer *text);

// The size of a terminal that can be redrawn; zeros for anything else.
typedef struct {
    int columns, rows;
} Screen;

Screen screen_of(int descriptor);

// A log gets a line now and then, and less often as time goes on.
double log_interval(double elapsed);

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

// How far the jobs that can stop early have gone, each as a share of the steps that it was allowed.
typedef struct {
    double shares;
    int count;
} Endings;

void endings_note(Endings *endings, int64_t steps, int64_t most_steps);

// The share of its remaining steps that another such job is expected to take: all, until one has ended.
double endings_share_of_rest(const Endings *endings, double share_done);

#endif
