#include "common/base/signals.h"

#include "common/base/clock.h"
#include "common/base/macros.h"

#include <limits.h>
#include <stdbool.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

static const int STOP_SIGNALS[] = {SIGUSR1, SIGUSR2, SIGTERM, SIGINT, SIGHUP};

// What the alarm would end the process for.
enum { ALARM_SILENT_RANK, ALARM_READING, ALARM_INTERRUPTED };

static const double READING_GRACE = 0.3, INTERRUPTED_GRACE = 1, LONGEST_ALARM = 1e8;

static volatile sig_atomic_t received, alarm_cause;
static volatile sig_atomic_t interrupted_at; // in tenths of a second; 0 before the first Ctrl-C

static void set_alarm(int cause, double seconds) {
    if (alarm_cause == ALARM_INTERRUPTED)
        return;
    alarm_cause = cause;
    long long micro = (long long)(1e6 * (seconds < LONGEST_ALARM ? seconds : LONGEST_ALARM));
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {micro / 1000000, micro % 1000000}}, NULL);
}

// A wrapper such as `timeout` passes one Ctrl-C on twice, so a second one must come a moment later.
static bool is_second_interrupt(void) {
    int now = 1 + (int)((long long)(10 * clock_now()) % INT_MAX);
    if (!interrupted_at)
        interrupted_at = now;
    return now - interrupted_at > 1;
}

static void note_signal(int number) {
    if (!received && alarm_cause == ALARM_READING)
        set_alarm(ALARM_READING, READING_GRACE);
    if (number == SIGINT && is_second_interrupt())
        set_alarm(ALARM_INTERRUPTED, INTERRUPTED_GRACE);
    if (!received)
        received = number;
}

static void give_up(int number) {
    (void)number;
    static const char *const texts[] = {
        [ALARM_SILENT_RANK] =
            "ufmsweep: a rank has stopped answering; what is recorded is safe, so run again\n",
        [ALARM_READING] =
            "ufmsweep: stopped while reading the sweep and its data; the same command starts again\n",
        [ALARM_INTERRUPTED] =
            "ufmsweep: stopped without waiting; the same command goes on from the last checkpoints\n"};
    (void)!write(STDERR_FILENO, texts[alarm_cause], strlen(texts[alarm_cause]));
    _exit(EXIT_RESUMABLE);
}

static void handle(int number, void (*handler)(int)) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    sigaction(number, &action, NULL);
}

sigset_t stop_signals(void) {
    sigset_t set;
    sigemptyset(&set);
    for (int i = 0; i < COUNT_OF(STOP_SIGNALS); i++)
        sigaddset(&set, STOP_SIGNALS[i]);
    return set;
}

void stop_signals_catch(void) {
    struct sigaction hangup;
    sigaction(SIGHUP, NULL, &hangup);
    for (int i = 0; i < COUNT_OF(STOP_SIGNALS); i++)
        if (STOP_SIGNALS[i] != SIGHUP || hangup.sa_handler != SIG_IGN)
            handle(STOP_SIGNALS[i], note_signal);
    handle(SIGALRM, give_up);
    handle(SIGPIPE, SIG_IGN);
    handle(SIGXFSZ, SIG_IGN);
}

int stop_signal_received(void) {
    return received;
}

void watchdog_set(double seconds) {
    handle(SIGALRM, give_up);
    set_alarm(ALARM_SILENT_RANK, seconds);
}

void watchdog_guard_reading(double seconds) {
    handle(SIGALRM, give_up);
    set_alarm(ALARM_READING, seconds + READING_GRACE);
    if (received)
        set_alarm(ALARM_READING, READING_GRACE);
}
