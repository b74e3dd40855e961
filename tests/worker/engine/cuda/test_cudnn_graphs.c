// Has the real cuDNN finalize every descriptor and operation graph that ResNet-18 needs, which takes no
// device. The convolutions are the model's own: a pack is created on a back end that only looks at its plan.
#include "tests/worker/engine/check.h"
#include "worker/engine/cpu/operations.h"
#include "worker/engine/cuda/cudnn/graph.h"
#include "worker/engine/device.h"
#include "worker/engine/plain.h"

typedef struct {
    Cudnn cudnn;
    int graphs;                                    // finalized so far
    _Alignas(16) float memory[ARRAY_COUNT + 1][4]; // addresses to hand out, which nothing reads
} Inspector;

static Status finalize(Inspector *inspector, const ConvolutionPass *pass, Error *error) {
    const void *arrays[] = {&inspector->memory[0], &inspector->memory[1], &inspector->memory[2]};
    Graph graph = {0};
    Status status = graph_describe(&inspector->cudnn, pass, &graph, error);
    if (status == STATUS_OK)
        status = graph_bind(&inspector->cudnn, &graph, arrays, &inspector->memory[ARRAY_COUNT], error);
    graph_release(&inspector->cudnn, &graph);
    inspector->graphs += status == STATUS_OK;
    return status;
}

static Status finalize_passes(Inspector *inspector, const Convolution *convolution, int rows, Error *error) {
    for (int precision = PRECISION_FP32; precision <= PRECISION_BF16; precision++)
        for (int result = 0; result < ARRAY_COUNT; result++) {
            ConvolutionPass pass = {convolution, (ConvolutionArray)result, rows, (Precision)precision};
            TRY(finalize(inspector, &pass, error));
        }
    return STATUS_OK;
}

static Status inspect(void *context, const ImagePlan *plan, void **workspace, Error *error) {
    static const int batches[] = {1, 448, 512};
    *workspace = NULL;
    for (int i = 0; i < plan->convolution_count; i++)
        for (int b = 0; b < COUNT_OF(batches); b++)
            TRY_IN(finalize_passes(context, &plan->convolutions[i], batches[b], error), error,
                   "convolution %d at batch %d", i, batches[b]);
    return STATUS_OK;
}

static Status inspect_model(Inspector *inspector, ImageSize size, Error *error) {
    ImageOperations images = {.open = inspect};
    Operations operations = cpu_operations;
    operations.images = &images;
    Backend backend = {&operations, inspector, .threads = 1};
    MemberSpec member = {.outputs = 2};
    PackSpec spec = {.architecture = RESNET18,
                     .rows = {2},
                     .batch_size = 2,
                     .member_count = 1,
                     .members = &member,
                     .images = {{NULL}, size, .resized = size}};
    Pack *pack;
    TRY(pack_create_on(&plain_path, &backend, &spec, &pack, error));
    pack_destroy(pack);
    return STATUS_OK;
}

static Status every_graph_is_finalized(Error *error) {
    static const ImageSize sizes[] = {{88, 200}, {224, 224}, {25, 37}, {1, 1}};
    Inspector inspector = {0};
    TRY(cudnn_load(&inspector.cudnn, error));
    for (int i = 0; i < COUNT_OF(sizes); i++)
        TRY_IN(inspect_model(&inspector, sizes[i], error), error, "%d×%d", sizes[i].height, sizes[i].width);
    CHECK(inspector.graphs == COUNT_OF(sizes) * RESNET_UNITS * 3 * 3 * ARRAY_COUNT, error);
    return STATUS_OK;
}

// Without this, the test above might show only that cuDNN accepts anything.
static Status wrong_sizes_are_refused(Error *error) {
    Inspector inspector = {0};
    TRY(cudnn_load(&inspector.cudnn, error));
    Convolution convolution = {.from = {9, 9, 64}, .to = {5, 5, 128}, .kernel = 3, .stride = 2};
    TRY(finalize_passes(&inspector, &convolution, 2, error));
    convolution.to.width = 7;
    CHECK(finalize_passes(&inspector, &convolution, 2, error) == STATUS_FAILURE, error);
    return STATUS_OK;
}

int main(void) {
    static const Test tests[] = {{"every graph is finalized", every_graph_is_finalized},
                                 {"wrong sizes are refused", wrong_sizes_are_refused}};
    return run_tests(tests, COUNT_OF(tests));
}
