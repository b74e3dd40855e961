// results.h5 on disk.
#ifndef UFM_RESULTS_FILE_H
#define UFM_RESULTS_FILE_H

#include "common/base/text.h"
#include "common/results/results.h"

// Call once, before any other use of HDF5.
void results_library_start(void);
ShortText results_library_version(void);

// Writes `path` in place and from this process alone.
Status results_write_alone(const char *path, const Results *results, Error *error);

// Collective over MPI_COMM_WORLD. Rank 0 passes the path and the results and the others pass NULL; each rank
// is sent its share of the rows, and writes it through MPI-IO. All return the same status.
Status results_write_together(const char *path, const Results *results, Error *error);

// Checks that the file holds these results: MPI-IO does not report every write that fails.
Status results_verify(const char *path, const Results *results, Error *error);

// A missing, damaged, foreign or newer file is STATUS_BAD_INPUT. The caller frees the results in any case.
// With `attributes_only` it reads just the root's attributes.
Status results_read(const char *path, bool attributes_only, Results *results, Error *error);

// Reads just /jobs/id and /jobs/status, as far as they are there: of a damaged file, they may be wrong. False
// unless both are columns of one length. The caller frees the results in any case.
bool results_read_statuses(const char *path, Results *results);

// Whether what results_read has left of a refused file shows a newer format.
bool results_are_newer(const Results *results);

#endif
