// The cells of a hypothesis, with their verdicts, for the page, the terminal and verdicts.csv.
#ifndef UFM_REPORT_PAGE_FINDINGS_H
#define UFM_REPORT_PAGE_FINDINGS_H

#include "report/phrase.h"
#include "report/verdict.h"

typedef struct {
    const Study *study;
    Hypothesis hypothesis;
    Comparison *cells;
    int count;
} Findings;

Status findings_gather(const Study *study, SettingList setting_list, Hypothesis hypothesis, Arena *arena,
                       Findings *findings, Error *error);

// How near the models come to the size of the errors, in a sentence; empty without `linear_mse`.
Phrase findings_closeness(const Study *study, SettingList setting_list);

// The statement, and how many cells agree with it. Without cells, these two add nothing.
void findings_put_summary(const Findings *findings, Buffer *page);
void findings_put_table(const Findings *findings, Buffer *page);
void findings_put_text(const Findings *findings, Buffer *text);
void findings_put_csv(const Findings findings[HYPOTHESIS_COUNT], Buffer *csv);

#endif
