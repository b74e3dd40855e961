// A folder of a test's own. It is the working folder between these two fixtures.
#ifndef UFM_TESTS_SCRATCH_H
#define UFM_TESTS_SCRATCH_H

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static inline int scratch_enter(void **state) {
    *state = strdup("/tmp/ufmsweep-XXXXXX");
    return *state && mkdtemp(*state) ? chdir(*state) : -1;
}

static inline int scratch_remove_one(const char *path, const struct stat *facts, int kind, struct FTW *walk) {
    (void)facts, (void)kind, (void)walk;
    return remove(path);
}

static inline int scratch_leave(void **state) {
    int failure = nftw(*state, scratch_remove_one, 8, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return failure;
}

#endif
