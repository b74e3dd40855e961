// Runs another program, with no shell in between.
#ifndef UFM_BASE_COMMAND_H
#define UFM_BASE_COMMAND_H

#include "common/base/buffer.h"

typedef struct {
    Buffer output, errors; // its standard output and standard error
    int exit_status;       // 128 plus the signal's number, if one ended it
} CommandResult;

// `arguments` ends with NULL, and the first is looked for on the PATH. It fails if the program cannot be
// started, or is still running after `seconds`. Free the result in any case.
Status command_run(const char *const *arguments, double seconds, CommandResult *result, Error *error);

// The same, less the variables whose "NAME=value" starts with one of `withheld`, which ends with NULL.
Status command_run_without(const char *const *withheld, const char *const *arguments, double seconds,
                           CommandResult *result, Error *error);
void command_free(CommandResult *result);

// The value of an environment variable, or "".
const char *environment_text(const char *name);

// Puts a word that a POSIX shell reads back as exactly this text. One that is plain needs no quotes.
void shell_quote(const char *text, Buffer *out);
bool shell_is_plain(const char *text);

#endif
