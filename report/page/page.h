// The page from top to bottom.
#ifndef UFM_REPORT_PAGE_PAGE_H
#define UFM_REPORT_PAGE_PAGE_H

#include "report/page/findings.h"
#include "report/page/gallery.h"

typedef struct {
    Study study;
    Variants variants;
    Findings findings[HYPOTHESIS_COUNT];
} PageContent;

// "90 jobs: 80 converged, 10 not converged"
Phrase page_job_summary(const Study *study);

// Fills the gallery's page, and writes the figures on the way.
Status page_compose(const PageContent *content, Gallery *gallery, Error *error);

#endif
