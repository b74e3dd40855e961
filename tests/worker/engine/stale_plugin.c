// A plug-in from another version of the program, which must be refused before any of it is called.
#include "worker/engine/plugin.h"

const Plugin ufmsweep_plugin = {.abi_version = PLUGIN_ABI_VERSION + 1};
