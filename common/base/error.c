#include "common/base/error.h"

#include <errno.h>
#include <string.h>

// Each text is made apart from the error, since the arguments and `tail` may point into that.
static Error joined(Error head, const char *tail) {
    if (*tail) {
        strncat(head.text, ": ", sizeof head.text - strlen(head.text) - 1);
        strncat(head.text, tail, sizeof head.text - strlen(head.text) - 1);
    }
    return head;
}

void error_write(Error *error, const char *format, ...) {
    Error head;
    PRINT_ARGUMENTS(head.text, format);
    *error = head;
}

void error_write_errno(Error *error, const char *format, ...) {
    const char *reason = strerror(errno);
    Error head;
    PRINT_ARGUMENTS(head.text, format);
    *error = joined(head, reason);
}

void error_add_context(Error *error, const char *format, ...) {
    Error head;
    PRINT_ARGUMENTS(head.text, format);
    *error = joined(head, error->text);
}
