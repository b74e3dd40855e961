#include "tune/dry_run.h"

#include "common/folder/folder.h"
#include "tune/logarithms.h"
#include "tune/rounds.h"
#include "tune/sweep_file.h"

#include <math.h>
#include <string.h>

static const double PLANNED_SHARE = 0.85; // of the budget

// A folder that has run another sweep gets this one as its manifest too, so that `run DIR` runs nothing
// stale.
static Status write_in_held_folder(const SearchTable *table, Run *run, Plan *plan, Error *error) {
    const char *folder = run->options->folder, *text = plan->manifest.text;
    uint64_t request = ~table->request; // a search that follows its results is another request
    double seconds;
    TRY(tuned_sweep_take_over(folder, request, &seconds, error));
    TRY(tuned_sweep_write(folder, request, 0, (Reader){text, strlen(text), false}, error));
    if (!folder_has_manifest(folder))
        return STATUS_OK;
    TRY(tuned_sweep_outdate_report(folder, error));
    TRY(run_adopt(run, plan, error));
    return run_publish(run, &plan->manifest, error);
}

Status tune_write_only(SearchTable *table, TuneLimits limits, int trainers, const RunOptions *options,
                       Plan *plan, Error *error) {
    bool logarithms[MAX_TARGETS];
    for (int i = 0; i < table->loaded.samples.target_count; i++)
        logarithms[i] = logarithm_is_needed(target_decades(&table->loaded, i));
    if (table->spec.log_targets.count == 0)
        TRY(search_table_set_logarithms(table, logarithms, error));
    Rounds rounds = {&table->tuned, limits.compare, .count = 0};
    double effort = isfinite(limits.effort) ? limits.effort : PLANNED_SHARE * limits.budget * trainers;
    Status status = rounds_add_wide(&rounds, effort, trainers, error);
    if (status == STATUS_OK)
        status = search_table_plan(table, rounds.settings, 0, rounds.count, plan, error);
    rounds_free(&rounds);
    TRY(status);
    Run run;
    status = run_open(options, NULL, &run, error);
    if (status == STATUS_OK)
        status = write_in_held_folder(table, &run, plan, error);
    run_close(&run);
    return status;
}
