// Sees to it that the cache has the pixels of every dataset that trainers are about to need.
#ifndef UFM_COORDINATOR_IMAGES_H
#define UFM_COORDINATOR_IMAGES_H

#include "coordinator/held_folder.h"

// A copy that is missing or damaged is made again. A stored plan cannot do that, and gives STATUS_BAD_INPUT.
Status images_provide(const Plan *plan, HeldFolder *held, bool save_models, Error *error);

#endif
