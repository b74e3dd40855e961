// Reads and checks a sweep file.
#ifndef UFM_SWEEP_READ_H
#define UFM_SWEEP_READ_H

#include "common/sweep/sweep.h"

// `overrides` are the KEY=VALUE texts of --set, and must outlive the sweep. Free it after a failure too.
Status sweep_read(const char *path, TextList overrides, Sweep *sweep, Error *error);
Status sweep_parse(const char *path, Reader text, TextList overrides, Sweep *sweep, Error *error);
void sweep_free(Sweep *sweep);

#endif
