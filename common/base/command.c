#include "common/base/command.h"

#include "common/base/clock.h"
#include "common/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static char **environment_without(const char *const *withheld) {
    size_t count = 0, kept = 0;
    while (environ[count])
        count++;
    char **variables = (char **)calloc(count + 1, sizeof *variables);
    for (size_t i = 0; variables && i < count; i++) {
        const char *const *start = withheld;
        while (*start && strncmp(environ[i], *start, strlen(*start)) != 0)
            start++;
        if (!*start)
            variables[kept++] = environ[i];
    }
    return variables;
}

static int spawn(const char *const *withheld, const char *const *arguments, int output, int errors,
                 pid_t *process) {
    char **variables = environment_without(withheld);
    if (!variables)
        return ENOMEM;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
    int failure = posix_spawnp(process, arguments[0], &actions, NULL, (char *const *)arguments, variables);
    free((void *)variables);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

// False if the deadline came before both pipes were closed.
static bool collect(int output, int errors, double deadline, CommandResult *result) {
    struct pollfd pipes[] = {{output, POLLIN, 0}, {errors, POLLIN, 0}};
    while (pipes[0].fd >= 0 || pipes[1].fd >= 0) {
        if (clock_now() > deadline)
            return false;
        if (poll(pipes, 2, 100) <= 0)
            continue;
        for (int i = 0; i < 2; i++) {
            char chunk[4096];
            ssize_t size = pipes[i].revents ? read(pipes[i].fd, chunk, sizeof chunk) : 0;
            if (size > 0)
                buffer_put(i ? &result->errors : &result->output, chunk, (size_t)size);
            else if (pipes[i].revents)
                pipes[i].fd = -1;
        }
    }
    return true;
}

static Status await(const char *name, pid_t process, int output, int errors, double seconds,
                    CommandResult *result, Error *error) {
    bool in_time = collect(output, errors, clock_now() + seconds, result);
    if (!in_time)
        kill(process, SIGKILL);
    int wait_status = 0;
    while (waitpid(process, &wait_status, 0) < 0 && errno == EINTR) {
    }
    result->exit_status = WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 128 + WTERMSIG(wait_status);
    return in_time ? STATUS_OK : FAIL(error, "%s did not end within %s", name, format_duration(seconds).text);
}

Status command_run(const char *const *arguments, double seconds, CommandResult *result, Error *error) {
    return command_run_without((const char *[]){NULL}, arguments, seconds, result, error);
}

Status command_run_without(const char *const *withheld, const char *const *arguments, double seconds,
                           CommandResult *result, Error *error) {
    *result = (CommandResult){0};
    int output[2] = {-1, -1}, errors[2] = {-1, -1};
    pid_t process = 0;
    bool piped = pipe2(output, O_CLOEXEC) == 0 && pipe2(errors, O_CLOEXEC) == 0;
    int failure = piped ? spawn(withheld, arguments, output[1], errors[1], &process) : errno;
    close(output[1]);
    close(errors[1]);
    Status status = failure ? FAIL(error, "cannot run %s: %s", arguments[0], strerror(failure))
                            : await(arguments[0], process, output[0], errors[0], seconds, result, error);
    close(output[0]);
    close(errors[0]);
    return status;
}

void command_free(CommandResult *result) {
    buffer_free(&result->output);
    buffer_free(&result->errors);
}

const char *environment_text(const char *name) {
    const char *value = getenv(name);
    return value ? value : "";
}

bool shell_is_plain(const char *text) {
    return *text &&
           !text[strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%")];
}

void shell_quote(const char *text, Buffer *out) {
    const char *quote = shell_is_plain(text) ? "" : "'";
    buffer_print(out, "%s", quote);
    for (; *text; text++)
        buffer_print(out, *text == '\'' ? "'\\'%c" : "%c", *text);
    buffer_print(out, "%s", quote);
}
