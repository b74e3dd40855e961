#include "coordinator/summary.h"

#include "common/base/macros.h"

void summary_describe_tally(const Tally *tally, Buffer *text) {
    buffer_print(text, "%s: %s done", format_count(tally->jobs, "job").text,
                 format_count(tally->by_status[JOB_DONE], "").text);
    static const JobStatus others[] = {JOB_PRUNED, JOB_DIVERGED, JOB_FAILED, JOB_PENDING};
    for (int i = 0; i < COUNT_OF(others); i++)
        if (tally->by_status[others[i]])
            buffer_print(text, ", %s %s", format_count(tally->by_status[others[i]], "").text,
                         job_status_name(others[i]));
}

void summary_describe_outlook(const Outlook *outlook, const Ledger *ledger, Buffer *text) {
    int from_start = outlook->to_train - outlook->from_state;
    if (outlook->from_state > 0 && from_start > 0)
        buffer_print(text, " (%s going on from a saved state, %s from the start)",
                     format_count(outlook->from_state, "").text, format_count(from_start, "").text);
    else if (outlook->to_train > 0 && ledger->count > 0)
        buffer_print(text, from_start ? " (from the start)" : " (going on from a saved state)");
    if (outlook->models > 0)
        buffer_print(text, ", %s to write", format_count(outlook->models, "model").text);
    if (outlook->for_models > 0)
        buffer_print(text, " (%s by training again, for want of a state)",
                     format_count(outlook->for_models, "").text);
}
