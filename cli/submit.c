#include "cli/commands.h"

#include "cli/sweep_options.h"
#include "common/folder/folder.h"
#include "common/message/ranks.h"
#include "common/sweep/read.h"
#include "coordinator/held_folder.h"
#include "coordinator/images.h"
#include "coordinator/slurm/script.h"

#include <stdio.h>
#include <string.h>

// The other options take effect once, here, and not again at each requeue.
static const char *const PASSED_ON[] = {"--device",           "--workers",       "--time-limit",
                                        "--checkpoint-every", "--silence-limit", "--save-models",
                                        "--no-keep-state",    "--threads"};

static Status compose(const Arguments *arguments, Plan *plan, const char *folder, SbatchOptions *sbatch,
                      Buffer *text, Error *error) {
    const Manifest *manifest = &plan->manifest;
    if (plan->stored)
        TRY(sweep_parse(folder_path(folder, FOLDER_MANIFEST).text,
                        (Reader){manifest->text, strlen(manifest->text), false}, manifest->overrides,
                        &plan->sweep, error));
    TRY(sbatch_read_options(&plan->sweep.slurm, arguments->rest, &plan->sweep.arena, sbatch, error));
    const char *words[2 * COUNT_OF(PASSED_ON)];
    int count = 0;
    for (int i = 0; i < COUNT_OF(PASSED_ON); i++) {
        if (option_given(arguments, PASSED_ON[i]))
            words[count++] = PASSED_ON[i];
        if (option_text(arguments, PASSED_ON[i]))
            words[count++] = option_text(arguments, PASSED_ON[i]);
    }
    FilePath program = path_absolute("/proc/self/exe"), absolute = path_absolute(folder);
    return script_write(
        &(Script){manifest->name, program.text, absolute.text, &plan->sweep.slurm, sbatch, {words, count}},
        text, error);
}

static Status store_and_submit(Plan *plan, const RunOptions *options, const SbatchOptions *sbatch,
                               const Buffer *text, Error *error) {
    FilePath script = folder_path(path_absolute(options->folder).text, SCRIPT_NAME);
    Reader content = buffer_reader(text);
    HeldFolder held;
    Status status = held_folder_open(options->folder, &held, error);
    if (status == STATUS_OK)
        status = held_folder_adopt(&held, plan, &options->earlier, error);
    if (status == STATUS_OK)
        status = images_provide(plan, &held, options->save_models, error);
    if (status == STATUS_OK)
        status = file_replace(script.text, &content, 1, error);
    Tally tally = ledger_tally(&held.journal.ledger, &plan->manifest);
    held_folder_close(&held);
    TRY(status);
    ShortText job;
    TRY_IN(sbatch_submit(sbatch, script.text, &job, error), error, "%s is written, but not submitted",
           script.text);
    if (!job.text[0]) {
        tell_user("warning: sbatch took %s, but named no job; `squeue --me` shows if there is one",
                  script.text);
        return STATUS_OK;
    }
    puts(job.text);
    tell_user("submitted %s, with %s of %s to train; follow it with `ufmsweep status --watch` on %s",
              script.text, format_count(tally.by_status[JOB_PENDING], "").text,
              format_count(tally.jobs, "job").text, options->folder);
    return STATUS_OK;
}

static Status submit(const Arguments *arguments, Plan *plan, Buffer *text, Error *error) {
    if (!ranks_have_mpi())
        return BAD_INPUT(error,
                         "submit needs MPI, and this build of ufmsweep has none; build it with MPI, or call "
                         "`ufmsweep run` in a batch script of your own, on one node");
    SweepOptions options;
    TRY(sweep_options_read(arguments, &options, error));
    TRY(sweep_options_plan(arguments, &options, plan, error));
    TRY(earlier_work_check(&options.run.earlier, error));
    SbatchOptions sbatch;
    TRY(compose(arguments, plan, options.run.folder, &sbatch, text, error));
    if (!option_given(arguments, "--dry-run"))
        return store_and_submit(plan, &options.run, &sbatch, text, error);
    fputs(buffer_text(text), stdout);
    return STATUS_OK;
}

static Status run(const Arguments *arguments, Error *error) {
    Plan plan = {0};
    Buffer text = {0};
    Status status = submit(arguments, &plan, &text, error);
    buffer_free(&text);
    plan_free(&plan);
    return status;
}

static const Option OPTIONS[] = {
    {"--dry-run", NULL, "print the batch script, and neither write nor submit anything", NULL}};

const Command SUBMIT_COMMAND = {"submit",
                                "SWEEP|DIR [OPTION...] [-- SBATCH_OPTION...]",
                                "Submit a sweep to Slurm, as a job that requeues itself until it is "
                                "complete.\nIt prints the job's number.",
                                1,
                                1,
                                {OPTIONS, COUNT_OF(OPTIONS)},
                                .shared = {&SWEEP_OPTIONS},
                                .takes_rest = true,
                                .run = run};
