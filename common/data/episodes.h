// The episodes of a file of D4RL or Minari.
#ifndef UFM_DATA_EPISODES_H
#define UFM_DATA_EPISODES_H

#include "common/data/source.h"

bool source_has_episodes(const Source *source);

// Gives each of the file's rows, at `values[row * stride]`, a number that it shares with its episode alone:
// `first_row` plus the row at which the episode starts. A file without episodes counts as one.
Status episodes_read(Source *source, int rows, int first_row, double *values, size_t stride, Error *error);

#endif
