// The largest inputs that are accepted. They keep every count within an int and every size within a size_t.
#ifndef UFM_NETWORK_LIMITS_H
#define UFM_NETWORK_LIMITS_H

enum {
    MAX_JOBS = 10000000,
    MAX_DEPTH = 64,    // hidden layers
    MAX_WIDTH = 65536, // of a layer, the inputs included
    MAX_TARGETS = 1024,
    MAX_IMAGE_SIDE = 4096,
    MAX_PARAMETERS = 2000000000,
    MAX_ROWS = 1000000000,
    MAX_EPOCHS = 1000000000,
    MAX_THREADS = 256, // of a trainer
};

#endif
