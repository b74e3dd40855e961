// What the CUDA plug-in exports. It is loaded at run time, so the program starts without CUDA's libraries.
#ifndef UFM_ENGINE_PLUGIN_H
#define UFM_ENGINE_PLUGIN_H

#include "worker/engine/operations.h"

// Raise this with any change to a struct or a function that crosses into the plug-in.
enum { PLUGIN_ABI_VERSION = 6 };

#define PLUGIN_FILE "libufmsweep-cuda.so"
#define PLUGIN_SYMBOL "ufmsweep_plugin"

typedef struct {
    int abi_version; // stays first
    Status (*list_gpus)(DeviceInfo *gpus, int capacity, int *count, Error *error);
    Status (*open)(int index, void **context, DeviceInfo *info, Error *error);
    void (*close)(void *context);
    const Operations *operations;
} Plugin;

#endif
