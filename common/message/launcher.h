// What mpirun or srun says of this process, in its environment.
#ifndef UFM_MESSAGE_LAUNCHER_H
#define UFM_MESSAGE_LAUNCHER_H

#include <stdbool.h>

typedef struct {
    bool present;   // and offers MPI
    int rank, size; // the size is 0 if it does not say
} Launch;

Launch launcher_ask(void);

// Whether it has certainly started other tasks too, with MPI between them or without.
bool launcher_started_others(void);

#endif
