#include "worker/engine/cpu/muon.h"

#include "worker/engine/cpu/loops.h"
#include "worker/engine/cpu/product.h"

void cpu_muon_blend(void *context, const DevicePack *pack, const Parameters *parameters,
                    const MuonLayer *muon) {
    (void)context;
    size_t inputs = muon->layer.inputs;
    for (int m = 0; m < pack->spec.member_count; m++) {
        const UpdateRule *rule = &pack->updates[m].rule;
        const float *gradients = tensor_of(parameters->gradients, m);
        float *velocities = tensor_of(parameters->slots[0], m), *y = tensor_of(muon->y, m);
        for (int output = 0; output < muon->layer.outputs; output++, y += inputs + 1) {
            size_t row = muon->layer.weight_at + output * inputs, bias = muon->layer.bias_at + output;
            muon_blend_run(rule, inputs, gradients + row, velocities + row, y);
            y[inputs] = muon_blend(rule, gradients[bias], &velocities[bias]);
        }
    }
}

void cpu_muon_normalize(void *context, const DevicePack *pack, const MuonLayer *muon, Tensor square,
                        int side) {
    (void)context;
    for (int m = 0; m < pack->spec.member_count; m++) {
        float trace = 0, *y = tensor_of(muon->y, m);
        for (size_t i = 0; i < (size_t)side; i++)
            trace += tensor_of(square, m)[i * side + i];
        float factor = muon_normalizer(trace);
        for (size_t i = 0; i < muon_entries(muon); i++)
            y[i] *= factor;
    }
}

void cpu_multiply(void *context, const DevicePack *pack, const TensorProduct *request) {
    (void)context;
    int rows = request->rows, columns = request->columns, depth = request->depth;
    for (int m = 0; m < pack->spec.member_count; m++) {
        Operand left = {tensor_of(request->left, m), request->left_transposed ? rows : depth,
                        request->left_transposed};
        Operand right = {tensor_of(request->right, m), request->right_transposed ? depth : columns,
                         request->right_transposed};
        float *result = tensor_of(request->result, m);
        product(rows, columns, depth, left, right, result, columns);
        for (size_t i = 0; i < (size_t)MIN(rows, columns); i++)
            result[i * columns + i] += request->diagonal;
    }
}

void cpu_muon_descend(void *context, const DevicePack *pack, const Parameters *parameters,
                      const MuonLayer *muon) {
    (void)context;
    size_t inputs = muon->layer.inputs;
    float gain = muon_gain(muon->layer.inputs, muon->layer.outputs);
    for (int m = 0; m < pack->spec.member_count; m++) {
        const UpdateRule *rule = &pack->updates[m].rule;
        const float *y = tensor_of(muon->y, m);
        float *values = tensor_of(parameters->values, m);
        for (int output = 0; output < muon->layer.outputs; output++, y += inputs + 1) {
            float *bias = &values[muon->layer.bias_at + output];
            muon_descend_run(rule, gain, inputs, y, values + muon->layer.weight_at + output * inputs);
            *bias = muon_updated(rule, gain, *bias, y[inputs]);
        }
    }
}
