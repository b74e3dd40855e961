#include "coordinator/progress.h"

#include "common/base/clock.h"
#include "common/base/macros.h"
#include "common/base/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static const double REDRAW_SECONDS = 0.2, FIRST_LOG_SECONDS = 5, LONGEST_LOG_SECONDS = 300,
                    MEMORY_SECONDS = 60;

enum { WIDEST_BAR = 30, NARROWEST_BAR = 8 };

static void progress_describe_pace(const Progress *progress, Buffer *text) {
    buffer_print(text, "%d training", progress->training);
    if (progress->steps_per_second >= 10)
        buffer_print(text, ", %s/s", format_count(progress->steps_per_second, "step").text);
    else if (progress->steps_per_second > 0)
        buffer_print(text, ", %.2g steps/s", progress->steps_per_second);
    if (isfinite(progress->seconds_left))
        buffer_print(text, ", %s%s left", progress->may_end_sooner ? "at most " : "",
                     format_duration(progress->seconds_left).text);
}

// "12/40 jobs, 1 diverged, " and the pace
static void progress_describe(const Progress *progress, Buffer *text) {
    buffer_print(text, "%s/%s", format_count(progress->jobs - progress->by_status[JOB_PENDING], "").text,
                 format_count(progress->jobs, "job").text);
    for (JobStatus status = JOB_DIVERGED; status < JOB_STATUS_COUNT; status++)
        if (progress->by_status[status])
            buffer_print(text, ", %d %s", progress->by_status[status], job_status_name(status));
    buffer_print(text, ", ");
    progress_describe_pace(progress, text);
}

void progress_describe_run(const Holder *holder, Buffer *text) {
    buffer_print(text, "Running as %s, last heard from %s ago\n%d of %s busy, ", holder_describe(holder).text,
                 format_duration(fmax(clock_calendar() - holder->beat_at, 0)).text,
                 holder->progress.busy_trainers, format_count(holder->progress.trainers, "worker").text);
    progress_describe_pace(&holder->progress, text);
}

void progress_draw_bar(double fraction, int room, Buffer *text) {
    int bar = MIN(WIDEST_BAR, room - (int)strlen("100% [] "));
    buffer_print(text, "%3.0f%% ", floor(100 * fraction));
    for (int i = 0; bar >= NARROWEST_BAR && i < bar; i++)
        buffer_print(text, "%s%c%s", i ? "" : "[", i + 1 <= fraction * bar ? '#' : '.',
                     i + 1 < bar ? "" : "] ");
}

Screen screen_of(int descriptor) {
    const char *terminal = getenv("TERM");
    if (!isatty(descriptor) || !terminal || strcmp(terminal, "dumb") == 0)
        return (Screen){0, 0};
    struct winsize window = {0};
    ioctl(descriptor, TIOCGWINSZ, &window);
    return (Screen){window.ws_col ? window.ws_col : 80, window.ws_row ? window.ws_row : 24};
}

double log_interval(double elapsed) {
    return fmin(fmax(elapsed / 5, FIRST_LOG_SECONDS), LONGEST_LOG_SECONDS);
}

Display display_start(void) {
    double now = clock_now();
    return (Display){screen_of(STDERR_FILENO).columns > 0, false, now, now};
}

// A line that wrapped could not be redrawn, so the bar gives way first and then the text is cut.
static void draw_line(double fraction, const char *text) {
    int width = screen_of(STDERR_FILENO).columns - 1;
    Buffer line = {0};
    progress_draw_bar(fraction, width - (int)strlen(text), &line);
    buffer_print(&line, "%s", text);
    fprintf(stderr, "\r%.*s\033[K", width, buffer_text(&line));
    buffer_free(&line);
}

void display_update(Display *display, const Progress *progress) {
    double now = clock_now(), elapsed = now - display->started_at;
    if (now - display->shown_at < (display->terminal ? REDRAW_SECONDS : log_interval(elapsed)))
        return;
    display->shown_at = now;
    display->drawn = display->terminal;
    Buffer text = {0};
    progress_describe(progress, &text);
    if (display->terminal)
        draw_line(progress->fraction, buffer_text(&text));
    else
        tell_user("%.0f%% after %s: %s", floor(100 * progress->fraction), format_duration(elapsed).text,
                  buffer_text(&text));
    buffer_free(&text);
}

void display_clear(Display *display) {
    if (display->drawn)
        fputs("\r\033[K", stderr);
    display->drawn = false;
}

void pace_advance(Pace *pace, double seconds, int busy_trainers) {
    double kept = exp(-seconds / MEMORY_SECONDS);
    *pace = (Pace){kept * pace->work, kept * pace->steps, kept * pace->busy_seconds + seconds * busy_trainers,
                   kept * pace->seconds + (busy_trainers ? seconds : 0)};
}

void endings_note(Endings *endings, int64_t steps, int64_t most_steps) {
    endings->shares += most_steps > 0 ? fmin((double)steps / (double)most_steps, 1) : 1;
    endings->count++;
}

// A job that has outlasted the average is given a quarter more.
double endings_share_of_rest(const Endings *endings, double share_done) {
    if (endings->count == 0 || share_done >= 1)
        return 1;
    double end = fmin(fmax(endings->shares / endings->count, 1.25 * share_done), 1);
    return (end - share_done) / (1 - share_done);
}
