// The sweep file that `tune` keeps in its folder. Its first lines say which request it is for, and how much
// time has been spent on that; all else that resuming needs is in the journal.
#ifndef UFM_TUNE_SWEEP_FILE_H
#define UFM_TUNE_SWEEP_FILE_H

#include "common/base/files.h"

#define TUNED_SWEEP_NAME "sweep"

FilePath tuned_sweep_path(const char *folder);

// Whether the folder has a sweep file on another data file, which still exists.
bool tuned_sweep_is_for_other_file(const char *folder, const char *data_path);

// These need the folder's lease. The first sets aside a file that is for another request or has been edited,
// and the model of another request. It gives the seconds that were spent on this one.
Status tuned_sweep_take_over(const char *folder, uint64_t request, double *seconds, Error *error);
Status tuned_sweep_write(const char *folder, uint64_t request, double seconds, Reader sections, Error *error);

// Sets the report aside, once the folder has other results than it shows.
Status tuned_sweep_outdate_report(const char *folder, Error *error);

#endif
