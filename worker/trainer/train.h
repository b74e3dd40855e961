// Trains some neighbouring jobs of an order together, from their common first step to their end or to a stop.
#ifndef UFM_WORKER_TRAINER_TRAIN_H
#define UFM_WORKER_TRAINER_TRAIN_H

#include "worker/trainer/member.h"
#include "worker/trainer/recorder.h"

// A GPU may take them in two parts, if that is faster. Jobs that do not fit in memory together are trained in
// halves; one that does not fit alone has failed. Any other failure leaves the device in doubt, and the
// trainer should exit.
Status train_pack(const Workload *workload, int first, int count, Device *device, Recorder *recorder,
                  Error *error);

// What the results call a device: "cpu (avx2)", "cuda (NVIDIA H100)".
Hint device_label(const Device *device);

#endif
