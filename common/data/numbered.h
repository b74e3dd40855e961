// A model's inputs that have only numbers for names, such as "2" or "observations[2]", found in new data.
#ifndef UFM_DATA_NUMBERED_H
#define UFM_DATA_NUMBERED_H

#include "common/data/schema.h"
#include "common/data/source.h"

// The names by which to choose the model's inputs from the source. A new array must be as wide as the one in
// training, or as that without its targets, or as its inputs alone; in any other, the numbers would mean
// nothing.
Status names_in_new_data(const Schema *model, Source *source, TextList *names, Error *error);

#endif
