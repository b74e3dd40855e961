// A function that can fail returns a Status and, unless that is STATUS_OK, fills the caller's Error.
#ifndef UFM_BASE_ERROR_H
#define UFM_BASE_ERROR_H

#include <stdarg.h>
#include <stdio.h>

typedef enum {
    STATUS_OK = 0,
    STATUS_FAILURE,   // the system or a library failed
    STATUS_BAD_INPUT, // the user can mend it
    STATUS_NO_MEMORY, // a smaller request may succeed
    STATUS_RESUMABLE, // a run stopped early, with its work saved
} Status;

typedef struct {
    char text[1024];
} Error;

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

// In a PRINTF_LIKE function: prints its arguments into an array of char, and cuts off what does not fit.
#define PRINT_ARGUMENTS(array, format)                                                                       \
    do {                                                                                                     \
        va_list arguments;                                                                                   \
        va_start(arguments, format);                                                                         \
        vsnprintf(array, sizeof(array), format, arguments);                                                  \
        va_end(arguments);                                                                                   \
    } while (0)

void error_write(Error *error, const char *format, ...) PRINTF_LIKE(2);

// Appends ": " and the text of errno.
void error_write_errno(Error *error, const char *format, ...) PRINTF_LIKE(2);

// Puts "context: " before the text.
void error_add_context(Error *error, const char *format, ...) PRINTF_LIKE(2);

// These are macros so that static analysis sees the status at the call.
#define FAIL(error, ...) (error_write(error, __VA_ARGS__), STATUS_FAILURE)
#define FAIL_ERRNO(error, ...) (error_write_errno(error, __VA_ARGS__), STATUS_FAILURE)
#define BAD_INPUT(error, ...) (error_write(error, __VA_ARGS__), STATUS_BAD_INPUT)
#define NO_MEMORY(error) (error_write(error, "out of memory"), STATUS_NO_MEMORY)

#define TRY(call)                                                                                            \
    do {                                                                                                     \
        Status status_of_try = (call);                                                                       \
        if (status_of_try != STATUS_OK)                                                                      \
            return status_of_try;                                                                            \
    } while (0)

// TRY, with context added to the error on its way up.
#define TRY_IN(call, error, ...)                                                                             \
    do {                                                                                                     \
        Status status_of_try = (call);                                                                       \
        if (status_of_try != STATUS_OK) {                                                                    \
            error_add_context(error, __VA_ARGS__);                                                           \
            return status_of_try;                                                                            \
        }                                                                                                    \
    } while (0)

#endif
