#include "cli/commands.h"

#include "cli/blas_threads.h"
#include "common/base/signals.h"
#include "common/base/version.h"
#include "common/message/ranks.h"
#include "common/results/file.h"
#include "common/ufm/linear.h"
#include "worker/trainer/trainer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_BAD_INPUT = 2 };

static const Command *const COMMANDS[] = {
    &TUNE_COMMAND,   &RUN_COMMAND,    &PLAN_COMMAND,    &SUBMIT_COMMAND,  &STATUS_COMMAND, &BEST_COMMAND,
    &EXPORT_COMMAND, &REPORT_COMMAND, &ANALYZE_COMMAND, &PREDICT_COMMAND, &DOCTOR_COMMAND};

int exit_status(Status status, const Error *error) {
    if (status == STATUS_OK)
        return EXIT_SUCCESS;
    tell_user("%s%s", status == STATUS_RESUMABLE ? "" : "error: ", error->text);
    if (status == STATUS_RESUMABLE)
        return EXIT_RESUMABLE;
    return status == STATUS_BAD_INPUT ? EXIT_BAD_INPUT : EXIT_FAILURE;
}

static void print_overview(FILE *out) {
    fputs("usage: ufmsweep COMMAND [ARGUMENT...]\n\nSweeps of neural multivariate regression, beside the "
          "predictions of the "
          "Unconstrained Feature Model.\n\n",
          out);
    for (int i = 0; i < COUNT_OF(COMMANDS); i++)
        fprintf(out, "  %-8s %.*s\n", COMMANDS[i]->name, (int)strcspn(COMMANDS[i]->summary, "\n"),
                COMMANDS[i]->summary);
    fputs(
        "\n`ufmsweep COMMAND --help` lists a command's options, and `ufmsweep --version` gives the version.\n"
        "Exit status: 0 complete, 1 failure, 2 bad usage or input, 75 stopped early and resumable.\n",
        out);
}

static Status find_command(const char *name, const Command **command, Error *error) {
    const char *names[COUNT_OF(COMMANDS)];
    for (int i = 0; i < COUNT_OF(COMMANDS); i++)
        names[i] = COMMANDS[i]->name;
    int found = text_find((TextList){names, COUNT_OF(names)}, name);
    if (found < 0)
        return BAD_INPUT(error, "unknown command '%s'; %s", name,
                         suggest((TextList){names, COUNT_OF(names)}, name).text);
    *command = COMMANDS[found];
    return STATUS_OK;
}

// Under a launcher every rank comes here, and only `run` and `tune` have work for those beyond the first.
static Status run_command(const char *name, TextList words, Error *error) {
    const Command *command;
    TRY(find_command(name, &command, error));
    Arguments arguments;
    Status status = arguments_parse(command, words, &arguments, error);
    bool first_rank = ranks_launcher_rank() == 0;
    if (status == STATUS_OK && arguments.help && first_rank)
        command_print_help(command);
    if (status == STATUS_OK && !arguments.help && first_rank)
        status = linear_reserve_memory(error);
    if (status == STATUS_OK && !arguments.help && (first_rank || command->on_all_ranks))
        status = command->run(&arguments, error);
    arena_free(&arguments.arena);
    return status;
}

int main(int argc, char **argv) {
    restore_cores();
    if (argc < 2) {
        print_overview(stderr);
        return EXIT_BAD_INPUT;
    }
    const char *name = argv[1];
    Error error;
    linear_use_one_thread();
    if (strcmp(name, TRAINER_COMMAND) == 0 && argc > 2) {
        int gpu = argc > 3 ? (int)strtol(argv[3], NULL, 10) : 0;
        if (linear_reserve_memory(&error) != STATUS_OK)
            return exit_status(STATUS_NO_MEMORY, &error);
        return trainer_serve(STDIN_FILENO, strcmp(argv[2], "cuda") == 0 ? DEVICE_CUDA : DEVICE_CPU, gpu) !=
               STATUS_OK;
    }
    results_library_start();
    Status status = STATUS_OK;
    if (strcmp(name, "--version") == 0)
        printf("ufmsweep %s (%s)\n", PROGRAM_VERSION, PROGRAM_COMMIT);
    else if (strcmp(name, "help") == 0 && argc > 2)
        status = run_command(argv[2], (TextList){(const char *[]){"--help"}, 1}, &error);
    else if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0)
        print_overview(stdout);
    else
        status = run_command(name, (TextList){(const char *const *)argv + 2, argc - 2}, &error);
    if (status == STATUS_OK && (fflush(stdout) != 0 || ferror(stdout)))
        status = FAIL_ERRNO(&error, "cannot write to standard output");
    if (status != STATUS_OK &&
        ranks_launcher_rank() > 0) // rank 0 has the same error, and is not to be killed before it says so
        return EXIT_SUCCESS;
    return exit_status(status, &error);
}
