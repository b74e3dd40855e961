// Signals only hasten a stop: the handler sets a flag, and the rank's loop acts on it.
#ifndef UFM_BASE_SIGNALS_H
#define UFM_BASE_SIGNALS_H

#include <signal.h>

enum { EXIT_RESUMABLE = 75 }; // EX_TEMPFAIL

// USR1, USR2, TERM, INT and HUP.
sigset_t stop_signals(void);

// Also ignores PIPE and XFSZ, so that a closed log or a file size limit is an error and not death.
// A HUP that is ignored, as under nohup, stays ignored. A second Ctrl-C ends the process within a second.
void stop_signals_catch(void);

// The first stop signal that came, or 0.
int stop_signal_received(void);

// Ends the process with EXIT_RESUMABLE unless called again within `seconds`; 0 disarms it. It guards
// collective calls, which cannot time out, against a rank that has stopped answering.
void watchdog_set(double seconds);

// For work that may block or take long, and leaves nothing to save. Until watchdog_set(0), the process ends
// with EXIT_RESUMABLE a moment after a stop signal, or after `seconds`.
void watchdog_guard_reading(double seconds);

#endif
