#include "coordinator/slurm/sbatch.h"

#include "common/base/command.h"
#include "common/base/macros.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const double SECONDS_TO_SUBMIT = 300;
static const char DIGITS[] = "0123456789";

typedef enum {
    GPUS,
    GPUS_PER_NODE,
    GPUS_PER_SOCKET,
    GPUS_PER_TASK,
    GRES,
    TRES_PER_TASK,
    CPUS_PER_GPU,
    EXCLUSIVE,
    OVERSUBSCRIBE,
    CORE_COUNT,
    REQUEUE,
    NO_REQUEUE,
    TOPIC_COUNT
} Topic;

static const char *const VARIABLES[TOPIC_COUNT] = {[GPUS] = "SBATCH_GPUS",
                                                   [GPUS_PER_NODE] = "SBATCH_GPUS_PER_NODE",
                                                   [GPUS_PER_SOCKET] = "SBATCH_GPUS_PER_SOCKET",
                                                   [GPUS_PER_TASK] = "SBATCH_GPUS_PER_TASK",
                                                   [GRES] = "SBATCH_GRES",
                                                   [TRES_PER_TASK] = "SBATCH_TRES_PER_TASK",
                                                   [CPUS_PER_GPU] = "SBATCH_CPUS_PER_GPU",
                                                   [EXCLUSIVE] = "SBATCH_EXCLUSIVE"};

enum { FIRST_TOPIC = 256 }; // beyond the short options' letters

static const struct option LONG_OPTIONS[] = {
    {"gpus", required_argument, NULL, 'G'},
    {"gpus-per-node", required_argument, NULL, FIRST_TOPIC + GPUS_PER_NODE},
    {"gpus-per-socket", required_argument, NULL, FIRST_TOPIC + GPUS_PER_SOCKET},
    {"gpus-per-task", required_argument, NULL, FIRST_TOPIC + GPUS_PER_TASK},
    {"gres", required_argument, NULL, FIRST_TOPIC + GRES},
    {"tres-per-task", required_argument, NULL, FIRST_TOPIC + TRES_PER_TASK},
    {"cpus-per-gpu", required_argument, NULL, FIRST_TOPIC + CPUS_PER_GPU},
    {"exclusive", optional_argument, NULL, FIRST_TOPIC + EXCLUSIVE},
    {"oversubscribe", no_argument, NULL, 's'},
    {"ntasks", required_argument, NULL, 'n'},
    {"ntasks-per-node", required_argument, NULL, 'n'},
    {"ntasks-per-gpu", required_argument, NULL, 'n'},
    {"tasks-per-node", required_argument, NULL, 'n'},
    {"cpus-per-task", required_argument, NULL, 'c'},
    {"mincpus", required_argument, NULL, 'c'},
    {"requeue", optional_argument, NULL, FIRST_TOPIC + REQUEUE}, // "expedite", from Slurm 25.11
    {"no-requeue", no_argument, NULL, FIRST_TOPIC + NO_REQUEUE},
    {0}};

// All that take a value are here, so that no value is read as more letters.
static const char SHORT_OPTIONS[] = "-A:a:B:b:C:c:D:d:e:F:G:i:J:k::L:M:m:N:n:o:p:q:S:st:w:x:";

static int topic_of(int code) {
    switch (code) {
    case 'G':
        return GPUS;
    case 's':
        return OVERSUBSCRIBE;
    case 'n':
    case 'c':
        return CORE_COUNT;
    default:
        return code - FIRST_TOPIC;
    }
}

// Each topic's last value, or NULL. sbatch too reads with getopt_long, so abbreviations mean the same here.
static void find_values(TextList command, const char **values) {
    for (int topic = 0; topic < TOPIC_COUNT; topic++)
        values[topic] = VARIABLES[topic] ? getenv(VARIABLES[topic]) : NULL;
    optind = opterr = 0;
    char *const *words = (char *const *)command.items;
    for (int code; (code = getopt_long(command.count, words, SHORT_OPTIONS, LONG_OPTIONS, NULL)) != -1;) {
        int topic = topic_of(code);
        if (topic >= 0)
            values[topic] = optarg ? optarg : "";
        if (topic == REQUEUE)
            values[NO_REQUEUE] = NULL;
    }
}

// Whether a list such as "lscratch:10,gres/gpu:a100=4" asks for any of a resource. Without a name, of any.
static bool lists(const char *list, const char *name) {
    for (const char *item = list; item && *item; item += strspn(item, ",")) {
        const char *end = item + strcspn(item, ","), *count = end;
        while (count > item && !strchr(":=", count[-1]))
            count--;
        if (strncmp(item, "gres/", 5) == 0 || strncmp(item, "gres:", 5) == 0)
            item += 5;
        bool named =
            !name || (strcspn(item, ":=,") == strlen(name) && strncmp(item, name, strlen(name)) == 0);
        if (named && count + strspn(count, "0") != end)
            return true;
        item = end;
    }
    return false;
}

// Unless told otherwise, Slurm gives a job one core on each node, however many GPUs it has there. So it does
// with --oversubscribe and --exclusive=user, which only say who else may be on the node.
static Status choose_cores(const char *const *values, SbatchOptions *options, Error *error) {
    const char *exclusive = values[EXCLUSIVE];
    bool whole_nodes = exclusive && (!*exclusive || strcmp(exclusive, "exclusive") == 0);
    bool part_of_gpu = lists(values[GRES], "shard") || lists(values[GRES], "mps");
    if (whole_nodes || part_of_gpu || values[CORE_COUNT] || lists(values[TRES_PER_TASK], "cpu"))
        return STATUS_OK;
    if (options->gpus) {
        options->cores_option = values[CPUS_PER_GPU] ? NULL : "--cpus-per-gpu=2";
        return STATUS_OK;
    }
    if (exclusive || values[OVERSUBSCRIBE])
        return BAD_INPUT(error,
                         "with %s%s, Slurm gives the job one core on each node; ask for cores too, with "
                         "cpus-per-task, or leave it out for whole nodes",
                         exclusive ? "exclusive=" : "oversubscribe", exclusive ? exclusive : "");
    options->cores_option = "--exclusive";
    return STATUS_OK;
}

static Status interpret(const char *const *values, SbatchOptions *options, Error *error) {
    bool per_task = lists(values[GPUS_PER_TASK], NULL);
    if (per_task || lists(values[TRES_PER_TASK], "gpu")) {
        Topic topic = per_task ? GPUS_PER_TASK : TRES_PER_TASK;
        const char *option = per_task ? "gpus-per-task" : "tres-per-task";
        return BAD_INPUT(
            error,
            "%s would leave GPUs idle, as one task drives all of a node's; ask for gpus-per-node "
            "or gpus",
            values[topic] == getenv(VARIABLES[topic]) ? VARIABLES[topic] : option);
    }
    options->gpus = lists(values[GPUS], NULL) || lists(values[GPUS_PER_NODE], NULL) ||
                    lists(values[GPUS_PER_SOCKET], NULL) || lists(values[GRES], "gpu");
    options->may_requeue = !values[NO_REQUEUE];
    return choose_cores(values, options, error);
}

// A value is joined to its option, since sbatch would take a word that is left over for the script.
static Status join_words(const SlurmSection *section, TextList arguments, Arena *arena, TextList *command,
                         Error *error) {
    const char **words = ARENA_NEW(arena, const char *, section->option_count + arguments.count + 2);
    if (!words)
        return NO_MEMORY(error);
    int count = 0;
    words[count++] = "sbatch";
    for (const SlurmOption *option = section->options; count <= section->option_count; option++)
        words[count++] = option->value ? arena_format(arena, "--%s=%s", option->name, option->value)
                                       : arena_format(arena, "--%s", option->name);
    for (int i = 0; i < arguments.count; i++) {
        const char *word = arguments.items[i], *next = i + 1 < arguments.count ? arguments.items[i + 1] : "-";
        if (word[0] != '-')
            return BAD_INPUT(error, "after --, expected an sbatch option, not '%s'", word);
        bool is_long = word[1] == '-';
        if (next[0] != '-' && (is_long ? !strchr(word, '=') : next[0])) {
            word = arena_format(arena, "%s%s%s", word, is_long ? "=" : "", next);
            i++;
        }
        words[count++] = word;
    }
    for (int i = 0; i < count; i++)
        if (!words[i])
            return NO_MEMORY(error);
    *command = (TextList){words, count};
    return STATUS_OK;
}

Status sbatch_read_options(const SlurmSection *section, TextList arguments, Arena *arena,
                           SbatchOptions *options, Error *error) {
    TextList command;
    TRY(join_words(section, arguments, arena, &command, error));
    *options = (SbatchOptions){.words = {command.items + 1, command.count - 1}};
    const char *values[TOPIC_COUNT];
    find_values(command, values);
    return interpret(values, options, error);
}

// "4711" or "4711;cluster". A site's wrapper may drop --parsable, and then it is the usual sentence.
static bool read_job_number(const char *line, ShortText *job) {
    static const char sentence[] = "Submitted batch job ";
    bool in_sentence = strncmp(line, sentence, strlen(sentence)) == 0;
    line += in_sentence ? strlen(sentence) : 0;
    int digits = (int)strspn(line, DIGITS);
    if (digits == 0 || !(in_sentence || strchr(";\n", line[digits])))
        return false;
    snprintf(job->text, sizeof job->text, "%.*s", digits, line);
    return true;
}

static void sort_output(const char *output, ShortText *job) {
    for (const char *line = output; *line; line += strspn(line, "\n")) {
        int length = (int)strcspn(line, "\n");
        if (!read_job_number(line, job))
            fprintf(stderr, "%.*s\n", length, line);
        line += length;
    }
}

Status sbatch_submit(const SbatchOptions *options, const char *script, ShortText *job, Error *error) {
    // One job is wanted, and its number at once. Slurm sets the count of restarts only after the first.
    static const char *const withheld[] = {"SBATCH_ARRAY_INX=", "SBATCH_WAIT=", "SLURM_RESTART_COUNT=", NULL};
    *job = (ShortText){""};
    int count = options->words.count;
    const char **words = (const char **)calloc((size_t)count + 4, sizeof *words);
    if (!words)
        return NO_MEMORY(error);
    words[0] = "sbatch";
    words[1] = "--parsable";
    for (int i = 0; i < count; i++)
        words[i + 2] = options->words.items[i];
    words[count + 2] = script;
    CommandResult result;
    Status status = command_run_without(withheld, words, SECONDS_TO_SUBMIT, &result, error);
    sort_output(buffer_text(&result.output), job);
    fputs(buffer_text(&result.errors), stderr);
    if (status == STATUS_OK && result.exit_status != 0)
        status = FAIL(error, "sbatch refused it");
    command_free(&result);
    free((void *)words);
    return status;
}
