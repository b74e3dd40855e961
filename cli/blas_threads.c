#include "cli/blas_threads.h"

#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

static cpu_set_t allowed[8]; // for 8,192 cores; a global, since it is filled before `main`

// OPENBLAS_NUM_THREADS would be plainer, but the C library sets up the environment only after this.
static void hide_cores(void) {
    cpu_set_t one[sizeof allowed / sizeof allowed[0]];
    unsigned core; // not from sched_getcpu, which crashes this early in glibc 2.28
    if (syscall(SYS_getcpu, &core, NULL, NULL) != 0 || sched_getaffinity(0, sizeof allowed, allowed) != 0)
        return;
    CPU_ZERO_S(sizeof one, one);
    CPU_SET_S(core, sizeof one, one);
    sched_setaffinity(0, sizeof one, one);
}

__attribute__((used, section(".preinit_array"))) static void (*const BEFORE_LIBRARIES)(void) = hide_cores;

void restore_cores(void) {
    if (CPU_COUNT_S(sizeof allowed, allowed) > 0)
        sched_setaffinity(0, sizeof allowed, allowed);
}
