// The GPU's table of image operations, and the life of their workspace.
#include "worker/engine/cuda/image/workspace.cuh"

#include <stdlib.h>

namespace ufm {

namespace {

void close_workspace(void *opaque) {
    Workspace &workspace = workspace_of(opaque);
    cudaStreamSynchronize(workspace.gpu->stream);
    stop_loading(workspace);
    stop_convolving(workspace);
    cudaFree(workspace.partial_sums);
    free(opaque);
}

Status open_workspace(void *context, const ImagePlan *plan, void **opened, Error *error) {
    Workspace *workspace = static_cast<Workspace *>(calloc(1, sizeof(Workspace)));
    if (!workspace)
        return NO_MEMORY(error);
    workspace->gpu = &gpu_of(context);
    workspace->plan = *plan;
    if (start_convolving(*workspace) && start_normalizing(*workspace) && start_loading(*workspace))
        *opened = workspace;
    else
        close_workspace(workspace);
    return report(gpu_of(context), error);
}

} // namespace

const ImageOperations image_operations = {
    .open = open_workspace,
    .close = close_workspace,
    .load = load_images,
    .convolve = convolve,
    .convolve_backward = convolve_backward,
    .normalize = normalize,
    .normalize_backward = normalize_backward,
    .max_pool = max_pool,
    .max_pool_backward = max_pool_backward,
    .mean_pool = mean_pool,
    .mean_pool_backward = mean_pool_backward,
};

} // namespace ufm
