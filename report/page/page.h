// The page from top to bottom.
#ifndef UFM_REPORT_PAGE_PAGE_H
#define UFM_REPORT_PAGE_PAGE_H

#include "answer/answer.h"
#include "report/page/findings.h"
#include "report/page/gallery.h"

typedef struct {
    const Answers *answers; // with their advice
    Findings findings[HYPOTHESIS_COUNT];
} PageContent;

// "90 jobs: 80 converged, 10 not converged"
Phrase page_job_summary(const Study *study);

// Fills the page, and has the gallery write the figures on the way.
Status page_compose(const PageContent *content, Gallery *gallery, Buffer *page, Error *error);

#endif
