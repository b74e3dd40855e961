// The report's folder. It lists what it writes, with digests, so that the next report can remove exactly
// that: a file that the user added or has changed since is never removed.
#ifndef UFM_REPORT_PAGE_OUTPUT_H
#define UFM_REPORT_PAGE_OUTPUT_H

#include "common/base/files.h"

typedef struct {
    FilePath folder;
    Buffer listing; // a line "DIGEST NAME" for each file of this report
} Output;

// Makes the folder, and removes the last report's files from it. Close it in any case.
Status output_open(const char *folder, Output *output, Error *error);
void output_close(Output *output);

FilePath output_path(const Output *output, const char *name);
bool output_has(const Output *output, const char *name);
Status output_write(Output *output, const char *name, const Buffer *content, Error *error);

// Lists a file that another program wrote, and appends its bytes to `content`.
Status output_adopt(Output *output, const char *name, Buffer *content, Error *error);

#endif
