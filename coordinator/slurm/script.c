// Every option goes into the script as a directive too, so that the file alone asks for the same
// allocation. All that comes from the user is quoted, except the `setup` lines, which are shell.
#include "coordinator/slurm/script.h"

#include "common/base/command.h"
#include "common/base/files.h"

#include <ctype.h>
#include <string.h>

// sbatch reads its directives itself: it knows double quotes and backslashes, and expands nothing.
static Status put_directive_word(const char *text, Buffer *out, Error *error) {
    if (strpbrk(text, "\r\n"))
        return BAD_INPUT(error, "an sbatch option cannot hold a line break: %s", text);
    const char *quote = shell_is_plain(text) ? "" : "\"";
    buffer_print(out, "%s", quote);
    for (; *text; text++)
        buffer_print(out, strchr("\"\\", *text) ? "\\%c" : "%c", *text);
    buffer_print(out, "%s", quote);
    return STATUS_OK;
}

static Status put_directive(const char *name, const char *value, Buffer *out, Error *error) {
    buffer_print(out, "#SBATCH --%s%s", name, value ? "=" : "");
    if (value)
        TRY(put_directive_word(value, out, error));
    buffer_print(out, "\n");
    return STATUS_OK;
}

static Status put_log_directive(const Script *script, Buffer *out, Error *error) {
    Buffer pattern = {0};
    for (const char *c = script->folder; *c; c++)
        buffer_print(&pattern, *c == '%' ? "%%%c" : "%c", *c);
    buffer_print(&pattern, "/slurm-%%j.log");
    // A backslash turns sbatch's patterns off and is dropped, so such a folder's log goes to sbatch's
    // default.
    Status status =
        strchr(script->folder, '\\') ? STATUS_OK : put_directive("output", buffer_text(&pattern), out, error);
    buffer_free(&pattern);
    return status;
}

// The option's name stays outside the quotes, for the reader's sake.
static Status put_option_directive(const char *word, Buffer *out, Error *error) {
    int name = (int)strspn(word, "-abcdefghijklmnopqrstuvwxyz");
    name = word[1] == '-' && word[name] == '=' ? name + 1 : 0;
    name = isalpha((unsigned char)word[1]) && word[2] ? 2 : name;
    buffer_print(out, "#SBATCH %.*s", name, word);
    TRY(put_directive_word(word + name, out, error));
    buffer_print(out, "\n");
    return STATUS_OK;
}

static Status put_directives(const Script *script, Buffer *out, Error *error) {
    const SbatchOptions *sbatch = script->sbatch;
    TRY(put_directive("job-name", script->name, out, error));
    TRY(put_log_directive(script, out, error));
    TRY(put_directive("open-mode", "append", out, error));
    if (sbatch->may_requeue)
        TRY(put_directive("requeue", NULL, out, error));
    if (sbatch->cores_option)
        TRY(put_option_directive(sbatch->cores_option, out, error));
    for (int i = 0; i < sbatch->words.count; i++)
        TRY(put_option_directive(sbatch->words.items[i], out, error));
    return STATUS_OK;
}

// The scripts in slurm/ have these lines too.
static const char CLEAN_ENVIRONMENT[] =
    "# Slurm's commands take options from variables, which a profile or an enclosing job may have left.\n"
    "unset SLURM_{EXACT,EXCLUSIVE,OVERLAP,HINT,THREADS,THREADS_PER_CORE,DISTRIBUTION,HOSTFILE,CLUSTERS} \\\n"
    "    SLURM_{GPUS,GRES,STEP_GRES,GPU_BIND,TIMELIMIT} SRUN_{CPUS_PER_TASK,EXPORT_ENV} PMI{,X}_RANK \\\n"
    "    \"${!SLURM_MEM_@}\" \"${!SLURM_CPU_BIND@}\" \"${!SLURM_CPUS_PER_@}\" \"${!SLURM_GPUS_PER_@}\" \\\n"
    "    \"${!SLURM_NTASKS_PER_@}\" \"${!SLURM_TRES_@}\" \"${!OMPI_COMM_WORLD_@}\" \"${!SQUEUE_@}\"\n"
    "export SLURM_EXPORT_ENV=ALL # what is set up here reaches the ranks\n"
    "\n"
    "# One task of an array has the array's own number, which stands for its siblings too.\n"
    "job=$SLURM_JOB_ID\n"
    "[[ $job != \"${SLURM_ARRAY_JOB_ID-}\" ]] || job+=_$SLURM_ARRAY_TASK_ID\n"
    "\n";

static const char BEFORE_LAUNCH[] =
    "nodes=$SLURM_JOB_NUM_NODES\n"
    "\n"
    "recorded() { \"$ufmsweep\" status \"$folder\" --get \"$1\"; }\n"
    "progress() { recorded pending && recorded steps_saved && recorded models; }\n"
    "lacks_models() { $save_models && (($(recorded models) < $(recorded 'done'))); }\n"
    "before=$(progress)\n"
    "\n"
    "# Rank 0 coordinates. Beside it, one rank on each node starts a trainer on every GPU there, or else\n"
    "# on every core. The run reads the job's time limit, and saves its work and stops before it.\n";

// Both launchers would put the extra rank where there is a spare core, and so could leave rank 0 alone with
// the first node's devices. srun is given the nodes rank by rank, and mpirun two slots on each.
static const char SRUN[] = "first=$(scontrol show hostnames \"$SLURM_JOB_NODELIST\" | head -n 1)\n"
                           "srun --mpi=pmix --ntasks=$((nodes + 1)) --distribution=arbitrary "
                           "--nodelist=\"$first,$SLURM_JOB_NODELIST\" \\\n"
                           "    --overcommit --whole --cpu-bind=none --kill-on-bad-exit=1 \\\n";

static const char MPIRUN[] = "SLURM_TASKS_PER_NODE=\"2(x$nodes)\" \\\n"
                             "    mpirun -n $((nodes + 1)) --map-by node --bind-to none \\\n";

static const char AFTER_LAUNCH[] =
    "launcher=$!\n"
    "\n"
    "# A warning that is sent to this shell, as by --signal=B:USR1, is passed on.\n"
    "trap 'kill -USR1 $launcher' USR1 USR2\n"
    "while kill -0 $launcher 2>/dev/null; do\n"
    "    wait $launcher\n"
    "done\n"
    "trap '' USR1 USR2\n"
    "wait $launcher\n"
    "status=$?\n"
    "\n"
    "# A launcher's exit status does not say whether work was saved, so the folder is asked.\n"
    "if [[ $(recorded pending) == 0 && ($status == 0 || $(recorded failed) != 0) ]] && ! lacks_models; then\n"
    "    exit $status\n"
    "elif ((status == 2)); then # refused, as when another run holds the folder\n"
    "    exit $status\n"
    "elif [[ $(progress) == \"$before\" ]]; then\n"
    "    echo 'ufmsweep: this allocation saved no work, so no other is asked for' >&2\n"
    "    exit $((status ? status : 1))\n"
    "elif [[ $(squeue --noheader --jobs \"$job\" --format %T) =~ COMPLETING|CANCELLED ]]; then\n"
    "    exit $status\n"
    "fi\n"
    "if ! $may_requeue || ! scontrol requeue \"$job\"; then\n"
    "    echo 'ufmsweep: submitting a successor, in place of a requeue' >&2\n"
    "    unset SBATCH_{ARRAY_INX,WAIT} SLURM_RESTART_COUNT\n"
    "    sbatch \"${options[@]}\" --dependency=\"afterany:$job\" \"$folder/" SCRIPT_NAME "\"\n"
    "fi\n";

static void put_assignment(const char *name, const char *value, Buffer *out) {
    buffer_print(out, "%s=", name);
    shell_quote(value, out);
    buffer_print(out, "\n");
}

static void put_words(TextList words, Buffer *out) {
    for (int i = 0; i < words.count; i++) {
        buffer_print(out, " ");
        shell_quote(words.items[i], out);
    }
}

static void put_launch(const Script *script, Buffer *out) {
    buffer_print(out, "\n%s%s%s    \"$ufmsweep\" run \"$folder\"", CLEAN_ENVIRONMENT, BEFORE_LAUNCH,
                 strcmp(script->slurm->launcher, "mpirun") == 0 ? MPIRUN : SRUN);
    if (script->sbatch->gpus && text_find(script->run_arguments, "--device") < 0)
        buffer_print(out, " --device cuda"); // or GPUs that cannot be used would idle, while the cores train
    put_words(script->run_arguments, out);
    buffer_print(out, " &\n%s", AFTER_LAUNCH);
}

Status script_write(const Script *script, Buffer *out, Error *error) {
    buffer_print(out,
                 "#!/bin/bash\n"
                 "# Written by `ufmsweep submit`. It runs the sweep that is stored in the folder below.\n");
    TRY(put_directives(script, out, error));
    buffer_print(out, "\n# Lines from `slurm.setup` in the sweep file, such as `module load`, go here.\n");
    for (int i = 0; i < script->slurm->setup.count; i++)
        buffer_print(out, "%s\n", script->slurm->setup.items[i]);
    buffer_print(out, "\nset +e\n");
    put_assignment("ufmsweep", script->program, out);
    put_assignment("folder", script->folder, out);
    put_assignment("may_requeue", script->sbatch->may_requeue ? "true" : "false", out);
    put_assignment("save_models", text_find(script->run_arguments, "--save-models") >= 0 ? "true" : "false",
                   out);
    buffer_print(out, "# shellcheck disable=SC2054,SC2191 # commas and = are the options' own\noptions=(");
    put_words(script->sbatch->words, out);
    buffer_print(out, " )\n");
    put_launch(script, out);
    return out->failed ? NO_MEMORY(error) : STATUS_OK;
}
