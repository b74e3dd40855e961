#include "coordinator/slurm/queue.h"

#include "common/base/clock.h"
#include "common/base/command.h"
#include "common/base/files.h"
#include "common/base/macros.h"
#include "common/base/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const double SECONDS_TO_ANSWER = 20;

// A user's defaults would filter the answer, or put the question to another cluster.
static bool ask(const char *const *arguments, CommandResult *result) {
    static const char *const withheld[] = {"SQUEUE_", "SCONTROL_", "SLURM_CLUSTERS=", NULL};
    Error ignored;
    return command_run_without(withheld, arguments, SECONDS_TO_ANSWER, result, &ignored) == STATUS_OK &&
           result->exit_status == 0;
}

// The word after `key` and any '=', on the line that starts with it; empty if there is none.
static Hint find_value(const char *lines, const char *key) {
    Hint value = {""};
    for (const char *line = lines; *line; line += strcspn(line, "\n"), line += strspn(line, "\n")) {
        if (strncmp(line, key, strlen(key)) != 0 || line[strlen(key)] != ' ')
            continue;
        const char *word = line + strlen(key) + strspn(line + strlen(key), " =");
        snprintf(value.text, sizeof value.text, "%.*s", (int)strcspn(word, " \n"), word);
        break;
    }
    return value;
}

// False if Slurm says that it has no such job. Else the answer is empty if it gives none.
// One task of an array has the array's own number, and is listed with its siblings, so `format` starts with
// %A.
static bool ask_squeue(const char *job, const char *format, Hint *answer) {
    const char *arguments[] = {"squeue",   "--noheader", "--all", "--states=all", "--jobs", job,
                               "--format", format,       NULL};
    CommandResult result;
    bool known = ask(arguments, &result) || !strstr(buffer_text(&result.errors), "Invalid job id");
    *answer = find_value(buffer_text(&result.output), job);
    command_free(&result);
    return known;
}

// squeue comes first, since the variable misses a later change of the limit and is new in Slurm 23.02.
double slurm_seconds_left(void) {
    const char *job = environment_text("SLURM_JOB_ID");
    Hint left;
    double seconds;
    if (!*job)
        return INFINITY;
    if (ask_squeue(job, "%A %L", &left) && left.text[0]) {
        char padded[sizeof left.text + 2];
        snprintf(padded, sizeof padded, "0:%s", left.text); // under an hour it is MM:SS
        if (parse_duration(left.text, &seconds) || parse_duration(padded, &seconds))
            return seconds;
        if (strcmp(left.text, "UNLIMITED") == 0)
            return INFINITY;
    }
    if (parse_number(environment_text("SLURM_JOB_END_TIME"), &seconds))
        return seconds - clock_calendar();
    tell_user("warning: Slurm does not say when job %s ends; give --time-limit for a clean stop", job);
    return INFINITY;
}

// With PrivateData=jobs, Slurm denies another user's live job in the same words as one that it has forgotten.
static bool answer_holds(const char *cluster, bool job_known) {
    CommandResult result;
    bool answered = ask((const char *[]){"scontrol", "show", "config", NULL}, &result);
    Hint name = find_value(buffer_text(&result.output), "ClusterName");
    Hint private_data = find_value(buffer_text(&result.output), "PrivateData");
    command_free(&result);
    bool shows_every_job = private_data.text[0] && !strstr(private_data.text, "jobs");
    return answered && strcmp(name.text, cluster) == 0 && (job_known || shows_every_job);
}

bool slurm_job_has_ended(const char *cluster, const char *job) {
    // A job that waits to start again has ended too, as far as its last run goes.
    static const char *const ended[] = {
        "BOOT_FAIL",     "CANCELLED", "COMPLETED", "DEADLINE", "EXPEDITING",   "FAILED",       "NODE_FAIL",
        "OUT_OF_MEMORY", "PENDING",   "PREEMPTED", "REQUEUED", "REQUEUE_HOLD", "SPECIAL_EXIT", "TIMEOUT"};
    Hint state;
    bool known = ask_squeue(job, "%A %T", &state);
    return (!known || text_find((TextList){ended, COUNT_OF(ended)}, state.text) >= 0) &&
           answer_holds(cluster, known);
}

bool slurm_has_job_of(const char *script) {
    CommandResult result;
    bool found = false;
    FilePath wanted = path_absolute(script);
    bool answered =
        ask((const char *[]){"squeue", "--noheader", "--all", "--me", "--format", "%o", NULL}, &result);
    for (const char *line = buffer_text(&result.output); answered && *line && !found;
         line += strspn(line, "\n")) {
        int length = (int)strcspn(line, "\n");
        found = strcmp(path_absolute(path_format("%.*s", length, line).text).text, wanted.text) == 0;
        line += length;
    }
    command_free(&result);
    return found;
}
