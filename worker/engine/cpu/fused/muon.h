// Muon's update of one hidden layer; worker/engine/muon.h has the formulas.
#ifndef UFM_FUSED_MUON_H
#define UFM_FUSED_MUON_H

#include "worker/engine/cpu/fused/network.h"

// Returns whether all the layer's new weights are finite.
bool muon_update_layer(const Network *network, const NetworkLayer *layer, const UpdateRule *rule,
                       const ParameterArrays *arrays);

#endif
