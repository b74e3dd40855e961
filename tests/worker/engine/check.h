// The engine's tests use no library, because they must build on a bare GPU machine. A test returns a Status.
#ifndef UFM_TESTS_WORKER_ENGINE_CHECK_H
#define UFM_TESTS_WORKER_ENGINE_CHECK_H

#include "common/base/error.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { EXIT_SKIPPED = 77 };

#define REQUIRE(condition, error, ...)                                                                       \
    do {                                                                                                     \
        if (!(condition))                                                                                    \
            return FAIL(error, __VA_ARGS__);                                                                 \
    } while (0)

// REQUIRE, where the condition says it all.
#define CHECK(condition, error) REQUIRE(condition, error, "%s:%d: %s", __FILE__, __LINE__, #condition)

typedef struct {
    const char *name;
    Status (*run)(Error *error);
} Test;

// Runs every test and prints a line for each. Returns an exit status.
static inline int run_tests(const Test *tests, int count) {
    int failures = 0;
    for (int i = 0; i < count; i++) {
        Error error = {""};
        bool passed = tests[i].run(&error) == STATUS_OK;
        printf("%s %s%s%s\n", passed ? "ok  " : "FAIL", tests[i].name, passed ? "" : ": ",
               passed ? "" : error.text);
        failures += !passed;
    }
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}

#endif
