// The trainer process: a child of a rank that holds one device and trains the packs that it is sent.
// It never starts MPI, so its death takes no rank with it.
#ifndef UFM_WORKER_TRAINER_TRAINER_H
#define UFM_WORKER_TRAINER_TRAINER_H

#include "common/base/error.h"
#include "common/network/training.h"

// The hidden command that starts one is `trainer cpu` or `trainer cuda INDEX`, with the socket as standard
// input.
#define TRAINER_COMMAND "trainer"

// Returns when the rank closes the socket. A failure has been reported over it already.
Status trainer_serve(int socket, DeviceKind kind, int index);

#endif
