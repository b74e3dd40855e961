// The values of a search's samples. They are points of a scrambled Halton sequence, with a dimension for each
// drawn key, so any number of the first ones covers the space evenly, and more samples keep the earlier ones.
#ifndef UFM_COORDINATOR_PLAN_DRAWS_H
#define UFM_COORDINATOR_PLAN_DRAWS_H

#include "common/sweep/sweep.h"

// `axis` is a drawn one.
double draw_value(const Search *search, const Axis *axis, int sample);

#endif
