// The page's tables, other than the verdicts.
#ifndef UFM_REPORT_PAGE_TABLES_H
#define UFM_REPORT_PAGE_TABLES_H

#include "answer/setting.h"

// The paper's Tables 1 and 4.
void tables_put_datasets(const Study *study, Buffer *page);

// The jobs that diverged, failed or had not converged.
void tables_put_doubtful_jobs(const Study *study, Buffer *page);
void tables_put_convergence_csv(const Study *study, Buffer *csv);

void tables_put_provenance(const Study *study, Buffer *page);

#endif
