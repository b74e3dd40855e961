// Every option goes into the script as a directive, so that a successor, submitted as that file alone, asks
// for the same allocation. All that comes from the user is quoted, except the `setup` lines, which are shell.
#include "coordinator/script.h"

#include "common/base/files.h"

#include <string.h>

static bool is_plain(const char *text) {
    return *text &&
           !text[strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%")];
}

void shell_quote(const char *text, Buffer *out) {
    const char *quote = is_plain(text) ? "" : "'";
    buffer_print(out, "%s", quote);
    for (; *text; text++)
        buffer_print(out, *text == '\'' ? "'\\'%c" : "%c", *text);
    buffer_print(out, "%s", quote);
}

// sbatch reads its directives itself: it knows double quotes and backslashes, and expands nothing.
static Status put_directive_word(const char *text, Buffer *out, Error *error) {
    if (strpbrk(text, "\r\n"))
        return BAD_INPUT(error, "an sbatch option cannot hold a line break: %s", text);
    const char *quote = is_plain(text) ? "" : "\"";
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

// `start` is how a long option's name starts, and `letters` are short options that mean as much.
static bool asks_for(const Script *script, const char *start, const char *letters) {
    for (int i = 0; i < script->slurm->option_count; i++) {
        SlurmOption option = script->slurm->options[i];
        FilePath joined = path_format("%s=%s", option.name, option.value ? option.value : "");
        if (strncmp(joined.text, start, strlen(start)) == 0)
            return true;
    }
    TextList words = script->sbatch_arguments;
    for (int i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        FilePath joined = path_format("%s=%s", word, i + 1 < words.count ? words.items[i + 1] : "");
        if (word[0] == '-' && word[1] && strchr(letters, word[1]))
            return true;
        if (strncmp(word, "--", 2) == 0 && strncmp(joined.text + 2, start, strlen(start)) == 0)
            return true;
    }
    return false;
}

static bool may_requeue(const Script *script) {
    return !asks_for(script, "no-requeue", "");
}

static bool asks_for_gpus(const Script *script) {
    return asks_for(script, "gpus", "G") || asks_for(script, "gres=gpu", "");
}

// Unless told otherwise, Slurm gives a job one core on each node, however many GPUs it has there.
static Status put_cores_directive(const Script *script, Buffer *out, Error *error) {
    if (asks_for(script, "ntasks", "n") || asks_for(script, "cpus-per", "c") ||
        asks_for(script, "exclusive", "") || asks_for(script, "oversubscribe", "s"))
        return STATUS_OK;
    if (asks_for_gpus(script))
        return put_directive("cpus-per-gpu", "2", out, error);
    return asks_for(script, "gres", "") ? STATUS_OK : put_directive("exclusive", NULL, out, error);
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

static Status put_argument_directives(const Script *script, Buffer *out, Error *error) {
    for (int i = 0; i < script->sbatch_arguments.count; i++) {
        const char *word = script->sbatch_arguments.items[i];
        if (i == 0 && word[0] != '-')
            return BAD_INPUT(error, "after --, expected an sbatch option, not '%s'", word);
        bool last_on_line =
            i + 1 == script->sbatch_arguments.count || script->sbatch_arguments.items[i + 1][0] == '-';
        buffer_print(out, word[0] == '-' ? "#SBATCH " : " ");
        TRY(put_directive_word(word, out, error));
        buffer_print(out, "%s", last_on_line ? "\n" : "");
    }
    return STATUS_OK;
}

static Status put_directives(const Script *script, Buffer *out, Error *error) {
    if (asks_for(script, "gpus-per-task", ""))
        return BAD_INPUT(error, "gpus-per-task would leave GPUs idle, as one task drives all of a node's; "
                                "ask for gpus-per-node or gpus");
    TRY(put_directive("job-name", script->name, out, error));
    TRY(put_log_directive(script, out, error));
    TRY(put_directive("open-mode", "append", out, error));
    if (may_requeue(script))
        TRY(put_directive("requeue", NULL, out, error));
    TRY(put_cores_directive(script, out, error));
    for (int i = 0; i < script->slurm->option_count; i++)
        TRY(put_directive(script->slurm->options[i].name, script->slurm->options[i].value, out, error));
    return put_argument_directives(script, out, error);
}

static const char BEFORE_LAUNCH[] =
    "nodes=$SLURM_JOB_NUM_NODES\n"
    "\n"
    "recorded() { \"$ufmsweep\" status \"$folder\" --get \"$1\"; }\n"
    "progress() { recorded pending && recorded steps_saved && recorded models; }\n"
    "lacks_models() { $save_models && (($(recorded models) < $(recorded 'done'))); }\n"
    "before=$(progress)\n"
    "\n"
    "# Rank 0 coordinates. Beside it, one rank on each node starts a trainer on every GPU there, or else\n"
    "# on every core. The run reads the job's time limit, and saves its work and stops before it.\n"
    "unset SLURM_{NTASKS_PER_{NODE,GPU},{CPUS,GPUS,TRES}_PER_TASK,{GPU,TRES}_BIND}\n";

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
    "elif [[ $(squeue --noheader --jobs \"$SLURM_JOB_ID\" --format %T) =~ COMPLETING|CANCELLED ]]; then\n"
    "    exit $status\n"
    "fi\n"
    "if ! $may_requeue || ! scontrol requeue \"$SLURM_JOB_ID\"; then\n"
    "    echo 'ufmsweep: submitting a successor, in place of a requeue' >&2\n"
    "    sbatch --dependency=\"afterany:$SLURM_JOB_ID\" \"$folder/" SCRIPT_NAME "\"\n"
    "fi\n";

static void put_assignment(const char *name, const char *value, Buffer *out) {
    buffer_print(out, "%s=", name);
    shell_quote(value, out);
    buffer_print(out, "\n");
}

static void put_launch(const Script *script, Buffer *out) {
    buffer_print(out, "%s%s    \"$ufmsweep\" run \"$folder\"", BEFORE_LAUNCH,
                 strcmp(script->slurm->launcher, "mpirun") == 0 ? MPIRUN : SRUN);
    if (asks_for_gpus(script) && text_find(script->run_arguments, "--device") < 0)
        buffer_print(out, " --device cuda"); // or GPUs that cannot be used would idle, while the cores train
    for (int i = 0; i < script->run_arguments.count; i++) {
        buffer_print(out, " ");
        shell_quote(script->run_arguments.items[i], out);
    }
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
    put_assignment("may_requeue", may_requeue(script) ? "true" : "false", out);
    put_assignment("save_models", text_find(script->run_arguments, "--save-models") >= 0 ? "true" : "false",
                   out);
    put_launch(script, out);
    return out->failed ? NO_MEMORY(error) : STATUS_OK;
}
