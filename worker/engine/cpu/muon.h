// The CPU's operations for Muon; operations.h says what they mean.
#ifndef UFM_ENGINE_CPU_MUON_H
#define UFM_ENGINE_CPU_MUON_H

#include "worker/engine/operations.h"

void cpu_muon_blend(void *context, const DevicePack *pack, const Parameters *parameters,
                    const MuonLayer *muon);
void cpu_muon_normalize(void *context, const DevicePack *pack, const MuonLayer *muon, Tensor square,
                        int side);
void cpu_multiply(void *context, const DevicePack *pack, const TensorProduct *request);
void cpu_muon_descend(void *context, const DevicePack *pack, const Parameters *parameters,
                      const MuonLayer *muon);

#endif
