// What `status --watch` shows of a run at one moment.
#ifndef UFM_CLI_WATCH_VIEW_H
#define UFM_CLI_WATCH_VIEW_H

#include "common/folder/lease.h"

// Appends lines that are safe for a terminal, and lists only as many jobs as fit in `most_lines`.
Status watch_view_compose(const char *folder, const Holder *holder, int most_lines, Buffer *text,
                          Error *error);

#endif
