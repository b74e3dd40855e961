// Convolutions by cuDNN, planned for a full batch and for an epoch's last. Evaluation rounds a batch up to
// one of those, since images do not affect each other there.
//
// cuDNN works on the model's own arrays where it can. Under bf16 it is given rounded copies, in float32 on a
// card without bfloat16. A result that is to be added is staged too, since not every engine can add.
#include "worker/engine/cuda/image/workspace.cuh"

#include <initializer_list>
#include <stdlib.h>

namespace ufm {

namespace {

constexpr int QUADS_A_THREAD = 4;

// Only the images, with their three channels, can leave a remainder.
template <class Staged> __global__ void stage_kernel(const float *from, size_t count, void *to) {
    for (size_t i = first_element(); i < count / 4; i += element_stride())
        static_cast<Quad<Staged> *>(to)[i] =
            convert<Staged>(convert<Bf16>(reinterpret_cast<const Quad<float> *>(from)[i]));
    size_t odd = count / 4 * 4 + first_element();
    if (odd < count)
        static_cast<Staged *>(to)[odd] = Bf16(from[odd]);
}

template <class Staged>
__global__ void unstage_kernel(const void *from, size_t quads, bool adds, float4 *to) {
    for (size_t i = first_element(); i < quads; i += element_stride()) {
        Quad<Staged> quad = static_cast<const Quad<Staged> *>(from)[i];
        float4 kept = adds ? to[i] : float4{0, 0, 0, 0};
        to[i] = {kept.x + quad.x, kept.y + quad.y, kept.z + quad.z, kept.w + quad.w};
    }
}

Grid quad_grid(size_t elements) {
    return {1, divide_up(elements, 4 * QUADS_A_THREAD * THREADS), 0};
}

float *result_of(const Convolution &convolution, ConvolutionArray result) {
    float *const arrays[] = {convolution.input_gradient, convolution.weight_gradient, convolution.output};
    return arrays[result];
}

const float *operand_of(const Convolution &convolution, ConvolutionArray array) {
    const float *const arrays[] = {convolution.input, convolution.weight, convolution.output_gradient};
    return arrays[array];
}

bool adds(const Convolution &convolution, ConvolutionArray result) {
    return result == ARRAY_INPUT && convolution.adds_to_input_gradient;
}

// What cuDNN is asked for.
Precision native_precision(const Workspace &workspace) {
    return workspace.gpu->has_tensor_cores ? workspace.plan.precision : PRECISION_FP32;
}

bool is_staged(const Workspace &workspace, const ConvolutionPass &pass, ConvolutionArray array) {
    return workspace.plan.precision == PRECISION_BF16 ||
           (array == pass.result && adds(*pass.convolution, array));
}

// Calls visit(pass, convolver) for each pass that will be needed, until one call returns false.
template <class Visit> bool for_each_pass(Workspace &workspace, Visit visit) {
    const ImagePlan &plan = workspace.plan;
    int sizes = plan.last_rows < plan.rows ? BATCH_SIZES : 1;
    for (int i = 0; i < plan.convolution_count; i++)
        for (int size = 0; size < sizes; size++)
            for (ConvolutionArray result : {ARRAY_INPUT, ARRAY_WEIGHT, ARRAY_OUTPUT}) {
                int rows = size == FULL_BATCH ? plan.rows : plan.last_rows;
                ConvolutionPass pass = {&plan.convolutions[i], result, rows, native_precision(workspace)};
                if (result_of(*pass.convolution, result) &&
                    !visit(pass, workspace.convolvers[i].of[size][result]))
                    return false;
            }
    return true;
}

// Runs a call that explains its own failure, unless something has failed already.
template <class Call> bool attempt(Gpu &gpu, Call call) {
    if (gpu.status == STATUS_OK)
        gpu.status = call(&gpu.failure);
    return gpu.status == STATUS_OK;
}

struct Needs {
    size_t scratch, staged[ARRAY_COUNT]; // bytes
};

bool plan_pass(Workspace &workspace, const ConvolutionPass &pass, Convolver *&convolver, Needs &needs) {
    size_t scratch = 0, element = pass.precision == PRECISION_BF16 ? sizeof(uint16_t) : sizeof(float);
    bool planned = attempt(*workspace.gpu, [&](Error *error) {
        return convolver_create(workspace.cudnn, &pass, &convolver, &scratch, error);
    });
    needs.scratch = MAX(needs.scratch, scratch);
    for (ConvolutionArray array : {ARRAY_INPUT, ARRAY_WEIGHT, ARRAY_OUTPUT})
        if (is_staged(workspace, pass, array))
            needs.staged[array] =
                MAX(needs.staged[array], element * array_elements(pass.convolution, array, pass.rows));
    return planned;
}

bool meet(Workspace &workspace, const Needs &needs) {
    for (int array = 0; array < ARRAY_COUNT; array++)
        if (needs.staged[array] &&
            !allocate_array(*workspace.gpu, needs.staged[array], &workspace.staged[array]))
            return false;
    return allocate_array(*workspace.gpu, MAX(needs.scratch, sizeof(float4)), &workspace.cudnn_scratch);
}

bool bind_pass(Workspace &workspace, const ConvolutionPass &pass, Convolver *convolver) {
    const void *arrays[ARRAY_COUNT];
    for (ConvolutionArray array : {ARRAY_INPUT, ARRAY_WEIGHT, ARRAY_OUTPUT}) {
        const float *own =
            array == pass.result ? result_of(*pass.convolution, array) : operand_of(*pass.convolution, array);
        arrays[array] = is_staged(workspace, pass, array) ? workspace.staged[array] : own;
    }
    return attempt(*workspace.gpu, [&](Error *error) {
        return convolver_bind(convolver, arrays, workspace.cudnn_scratch, error);
    });
}

// One convolution of one batch.
class Run {
  public:
    Run(Workspace &workspace, int index, int rows)
        : workspace_(workspace), plan_(workspace.plan), convolution_(plan_.convolutions[index]),
          rows_(rows <= plan_.last_rows ? plan_.last_rows : plan_.rows),
          convolvers_(workspace.convolvers[index].of[rows_ == plan_.rows ? FULL_BATCH : LAST_BATCH]) {}

    // The copy lasts until the same array is computed.
    void stage(ConvolutionArray array) const {
        size_t count = array_elements(&convolution_, array, rows_);
        if (plan_.precision == PRECISION_BF16)
            launch(*workspace_.gpu, stages_bf16() ? stage_kernel<Bf16> : stage_kernel<float>,
                   quad_grid(count), operand_of(convolution_, array), count, workspace_.staged[array]);
    }

    void compute(ConvolutionArray result) const {
        attempt(*workspace_.gpu, [&](Error *error) { return convolver_run(convolvers_[result], error); });
        size_t count = array_elements(&convolution_, result, rows_);
        if (plan_.precision == PRECISION_BF16 || adds(convolution_, result))
            launch(*workspace_.gpu, stages_bf16() ? unstage_kernel<Bf16> : unstage_kernel<float>,
                   quad_grid(count), workspace_.staged[result], count / 4, adds(convolution_, result),
                   reinterpret_cast<float4 *>(result_of(convolution_, result)));
    }

  private:
    bool stages_bf16() const {
        return native_precision(workspace_) == PRECISION_BF16;
    }

    Workspace &workspace_;
    const ImagePlan &plan_;
    const Convolution &convolution_;
    int rows_;
    Convolver *const *convolvers_;
};

} // namespace

bool start_convolving(Workspace &workspace) {
    Gpu &gpu = *workspace.gpu;
    workspace.convolvers =
        static_cast<Convolvers *>(calloc(workspace.plan.convolution_count, sizeof(Convolvers)));
    Needs needs = {};
    auto open = [&](Error *error) {
        return workspace.convolvers ? cudnn_open(gpu.stream, &workspace.cudnn, error) : NO_MEMORY(error);
    };
    auto plan = [&](const ConvolutionPass &pass, Convolver *&convolver) {
        return plan_pass(workspace, pass, convolver, needs);
    };
    auto bind = [&](const ConvolutionPass &pass, Convolver *convolver) {
        return bind_pass(workspace, pass, convolver);
    };
    return attempt(gpu, open) && for_each_pass(workspace, plan) && meet(workspace, needs) &&
           for_each_pass(workspace, bind);
}

void stop_convolving(Workspace &workspace) {
    if (workspace.convolvers)
        for_each_pass(workspace, [](const ConvolutionPass &, Convolver *convolver) {
            convolver_destroy(convolver);
            return true;
        });
    free(workspace.convolvers);
    cudnn_close(workspace.cudnn);
    cudaFree(workspace.cudnn_scratch);
    for (void *staged : workspace.staged)
        cudaFree(staged);
}

void convolve(void *workspace, int index, int rows) {
    Run run(workspace_of(workspace), index, rows);
    run.stage(ARRAY_INPUT);
    run.stage(ARRAY_WEIGHT);
    run.compute(ARRAY_OUTPUT);
}

void convolve_backward(void *workspace, int index, int rows) {
    Run run(workspace_of(workspace), index, rows);
    run.stage(ARRAY_OUTPUT);
    run.stage(ARRAY_INPUT);
    run.compute(ARRAY_WEIGHT);
    if (!workspace_of(workspace).plan.convolutions[index].input_gradient)
        return;
    run.stage(ARRAY_WEIGHT);
    run.compute(ARRAY_INPUT);
}

} // namespace ufm
