// The schema of gathered columns: levels, cycles and flags, chosen from the training rows' inputs alone.
#ifndef UFM_DATA_DESCRIBE_H
#define UFM_DATA_DESCRIBE_H

#include "common/data/split/split.h"

// Of one category, and of all together; a category is never held to fewer than FEWEST_LEVELS.
enum { MAX_LEVELS = 256, MAX_ALL_LEVELS = 4096, FEWEST_LEVELS = 4 };

// Fills the schema's columns and features, in the gathering's arena. Inputs that are left out are not in it.
Status describe_columns(Gathering *gathering, const Splitting *splitting, Schema *schema, Error *error);

#endif
