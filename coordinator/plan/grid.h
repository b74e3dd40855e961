// Expands a sweep's axes and rules into points, before any data is read.
#ifndef UFM_COORDINATOR_PLAN_GRID_H
#define UFM_COORDINATOR_PLAN_GRID_H

#include "common/sweep/sweep.h"

typedef Status (*PointVisitor)(void *context, const Settings *point, Error *error);

// Visits each distinct point sample by sample and then in the file's order, last key fastest, with every key
// set. Tells the user of points that came out the same and of rules that matched nothing.
Status grid_expand(const Sweep *sweep, PointVisitor visit, void *context, Error *error);

// Where a key got this value, as far as can be told: "sweep.yaml:12: grid.preprocessing".
const char *grid_where(const Sweep *sweep, Key key, double value);

// Whether the grid or a rule gives the key any value.
bool grid_sets(const Sweep *sweep, Key key);

#endif
