// The passes of Muon's step that lie around its products. Each thread takes entries of the matrix y.
#include "worker/engine/cuda/gpu.cuh"

namespace ufm {

namespace {

__device__ size_t parameter_of(const Layer &layer, size_t entry) {
    size_t inputs = layer.inputs, output = entry / (inputs + 1), input = entry % (inputs + 1);
    return input < inputs ? layer.weight_at + output * inputs + input : layer.bias_at + output;
}

template <class Stored>
__global__ void blend_kernel(const GRID_CONSTANT DevicePack pack, const GRID_CONSTANT Parameters parameters,
                             const GRID_CONSTANT MuonLayer muon) {
    const UpdateRule rule = pack.updates[blockIdx.x].rule;
    for (size_t i = first_element(); i < muon_entries(&muon); i += element_stride()) {
        size_t at = parameter_of(muon.layer, i);
        own_array<float>(muon.y)[i] = muon_blend(&rule, own_array<Stored>(parameters.gradients)[at],
                                                 own_array<float>(parameters.slots[0]) + at);
    }
}

// Every thread sums the short diagonal for itself, which spares a barrier.
__global__ void normalize_kernel(const GRID_CONSTANT MuonLayer muon, Tensor square, int side) {
    float trace = 0;
    for (size_t i = 0; i < static_cast<size_t>(side); i++)
        trace += own_array<float>(square)[i * side + i];
    float factor = muon_normalizer(trace);
    for (size_t i = first_element(); i < muon_entries(&muon); i += element_stride())
        own_array<float>(muon.y)[i] *= factor;
}

__global__ void descend_kernel(const GRID_CONSTANT DevicePack pack, const GRID_CONSTANT Parameters parameters,
                               const GRID_CONSTANT MuonLayer muon) {
    const UpdateRule rule = pack.updates[blockIdx.x].rule;
    float gain = muon_gain(muon.layer.inputs, muon.layer.outputs);
    for (size_t i = first_element(); i < muon_entries(&muon); i += element_stride()) {
        size_t at = parameter_of(muon.layer, i);
        float &value = own_array<float>(parameters.values)[at];
        value = muon_updated(&rule, gain, value, own_array<float>(muon.y)[i]);
        if (pack.stores_bf16)
            own_array<Bf16>(parameters.operands)[at] = value;
    }
}

} // namespace

void blend_for_muon(void *context, const DevicePack *pack, const Parameters *parameters,
                    const MuonLayer *muon) {
    launch(gpu_of(context), FOR_STORED(parameters->gradients, blend_kernel),
           element_grid(pack, muon_entries(muon)), *pack, *parameters, *muon);
}

void normalize_for_muon(void *context, const DevicePack *pack, const MuonLayer *muon, Tensor square,
                        int side) {
    launch(gpu_of(context), normalize_kernel, element_grid(pack, muon_entries(muon)), *muon, square, side);
}

void descend_by_muon(void *context, const DevicePack *pack, const Parameters *parameters,
                     const MuonLayer *muon) {
    launch(gpu_of(context), descend_kernel, element_grid(pack, muon_entries(muon)), *pack, *parameters,
           *muon);
}

} // namespace ufm
