// Takes the place of write_together.c in a build without MPI, whose runs have one rank.
#include "common/results/file.h"

Status results_write_together(const char *path, const Results *results, Error *error) {
    return results_write_alone(path, results, error);
}
