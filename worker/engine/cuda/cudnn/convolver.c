// Chooses an engine for a graph. cuDNN ranks the candidates, and the first is taken that is deterministic,
// keeps the precision that was asked for, can be planned on this chip, and wants a sensible workspace.
#include "worker/engine/cuda/cudnn/convolver.h"

#include "worker/engine/cuda/cudnn/graph.h"

#include <stdlib.h>

// Beyond room for two copies of the arrays. It is not taken from the free memory, on which the bits would
// then depend.
#define SPARE_WORKSPACE_BYTES ((size_t)1 << 30)

struct Convolver {
    const Cudnn *cudnn;
    ConvolutionPass pass;
    Graph graph;
    cudnnBackendDescriptor_t configuration, plan;
    int64_t workspace_bytes;
};

typedef struct {
    cudnnBackendDescriptor_t heuristics;
    int64_t capacity, count;
    cudnnBackendDescriptor_t *configurations; // best first
} Candidates;

static Status get(const Cudnn *cudnn, cudnnBackendDescriptor_t descriptor, cudnnBackendAttributeName_t name,
                  cudnnBackendAttributeType_t type, int64_t capacity, int64_t *count, void *values,
                  Error *error) {
    cudnnStatus_t result = cudnn->cudnnBackendGetAttribute(descriptor, name, type, capacity, count, values);
    return cudnn_check(cudnn, result, "choosing an engine", error);
}

// cuDNN answers with descriptors by filling ones that the caller has made.
static Status create_blank(const Cudnn *cudnn, cudnnBackendDescriptorType_t type,
                           cudnnBackendDescriptor_t *descriptor, Error *error) {
    return cudnn_check(cudnn, cudnn->cudnnBackendCreateDescriptor(type, descriptor), "describing", error);
}

static Status list_candidates(const Convolver *convolver, cudnnBackendHeurMode_t mode, Candidates *list,
                              Error *error) {
    const Cudnn *cudnn = convolver->cudnn;
    const Attribute attributes[] = {
        {CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &convolver->graph.graph},
        {CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, 1, &mode},
    };
    TRY(cudnn_describe(cudnn, CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR, attributes, COUNT_OF(attributes),
                       &list->heuristics, error));
    int64_t count = 0;
    TRY(get(cudnn, list->heuristics, CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_TYPE_BACKEND_DESCRIPTOR, 0, &count,
            NULL, error));
    if (count < 1)
        return FAIL(error, "cuDNN suggests no engine");
    list->configurations = calloc(count, sizeof *list->configurations);
    if (!list->configurations)
        return NO_MEMORY(error);
    list->capacity = count;
    for (int64_t i = 0; i < count; i++)
        TRY(create_blank(cudnn, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, &list->configurations[i], error));
    return get(cudnn, list->heuristics, CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_TYPE_BACKEND_DESCRIPTOR, count,
               &list->count, list->configurations, error);
}

// On float32 arrays, tensor cores mean tf32. Under bf16 the stem's weight gradient for a batch of thousands
// has no engine that adds its parts in float32, but the last resort.
static bool is_ruled_out(cudnnBackendNumericalNote_t note, Precision precision) {
    return note == CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC ||
           note == CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS ||
           (precision != PRECISION_BF16 && note == CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION) ||
           (precision == PRECISION_FP32 && note == CUDNN_NUMERICAL_NOTE_TENSOR_CORE);
}

static Status check_numerics(const Convolver *convolver, cudnnBackendDescriptor_t configuration,
                             cudnnBackendDescriptor_t *engine, Error *error) {
    const Cudnn *cudnn = convolver->cudnn;
    cudnnBackendNumericalNote_t notes[CUDNN_NUMERICAL_NOTE_TYPE_COUNT];
    int64_t count = 0;
    TRY(create_blank(cudnn, CUDNN_BACKEND_ENGINE_DESCRIPTOR, engine, error));
    TRY(get(cudnn, configuration, CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &count,
            engine, error));
    TRY(get(cudnn, *engine, CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE,
            CUDNN_NUMERICAL_NOTE_TYPE_COUNT, &count, notes, error));
    for (int64_t i = 0; i < MIN(count, CUDNN_NUMERICAL_NOTE_TYPE_COUNT); i++)
        if (is_ruled_out(notes[i], convolver->pass.precision))
            return FAIL(error, "the last engine has the numerical note %d", (int)notes[i]);
    return STATUS_OK;
}

static size_t workspace_limit(const ConvolutionPass *pass) {
    size_t bytes = SPARE_WORKSPACE_BYTES;
    for (int array = 0; array < ARRAY_COUNT; array++)
        bytes += 2 * sizeof(float) * array_elements(pass->convolution, (ConvolutionArray)array, pass->rows);
    return bytes;
}

static Status make_plan(Convolver *convolver, cudnnBackendDescriptor_t configuration, Error *error) {
    const Cudnn *cudnn = convolver->cudnn;
    const Attribute attributes[] = {
        {CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, 1, &cudnn->handle},
        {CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &configuration},
    };
    TRY(cudnn_describe(cudnn, CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR, attributes, COUNT_OF(attributes),
                       &convolver->plan, error));
    int64_t count;
    TRY(get(cudnn, convolver->plan, CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64, 1, &count,
            &convolver->workspace_bytes, error));
    if ((size_t)convolver->workspace_bytes > workspace_limit(&convolver->pass))
        return FAIL(error, "the last engine wants a workspace of %lld MiB",
                    (long long)(convolver->workspace_bytes >> 20));
    return STATUS_OK;
}

// Takes over the configuration if it will do.
static Status try_candidate(Convolver *convolver, cudnnBackendDescriptor_t *configuration, Error *error) {
    cudnnBackendDescriptor_t engine = NULL;
    Status status = check_numerics(convolver, *configuration, &engine, error);
    cudnn_release(convolver->cudnn, &engine);
    if (status == STATUS_OK)
        status = make_plan(convolver, *configuration, error);
    if (status != STATUS_OK) {
        cudnn_release(convolver->cudnn, &convolver->plan);
        return status;
    }
    convolver->configuration = *configuration;
    *configuration = NULL;
    return STATUS_OK;
}

static Status try_mode(Convolver *convolver, cudnnBackendHeurMode_t mode, Error *error) {
    Candidates list = {0};
    Status status = list_candidates(convolver, mode, &list, error);
    int64_t usable = status == STATUS_OK ? MIN(list.count, list.capacity) : 0;
    if (status == STATUS_OK)
        status = FAIL(error, "cuDNN suggests no engine");
    for (int64_t i = 0; i < usable && status == STATUS_FAILURE; i++)
        status = try_candidate(convolver, &list.configurations[i], error);
    for (int64_t i = 0; i < list.capacity; i++)
        cudnn_release(convolver->cudnn, &list.configurations[i]);
    cudnn_release(convolver->cudnn, &list.heuristics);
    free(list.configurations);
    return status;
}

static Status choose_engine(Convolver *convolver, Error *error) {
    static const char *const results[] = {"input gradient", "weight gradient", "output"};
    const ConvolutionPass *pass = &convolver->pass;
    const Convolution *convolution = pass->convolution;
    TRY(graph_describe(convolver->cudnn, pass, &convolver->graph, error));
    Status status = try_mode(convolver, CUDNN_HEUR_MODE_A, error);
    if (status == STATUS_FAILURE)
        status = try_mode(convolver, CUDNN_HEUR_MODE_FALLBACK, error);
    TRY_IN(status, error, "no deterministic engine finds the %s of a convolution of %d×%d×%d×%d",
           results[pass->result], pass->rows, convolution->from.height, convolution->from.width,
           convolution->from.channels);
    return STATUS_OK;
}

Status convolver_create(const Cudnn *cudnn, const ConvolutionPass *pass, Convolver **convolver,
                        size_t *workspace_bytes, Error *error) {
    Convolver *created = malloc(sizeof *created);
    if (!created)
        return NO_MEMORY(error);
    *created = (Convolver){.cudnn = cudnn, .pass = *pass};
    Status status = choose_engine(created, error);
    *workspace_bytes = (size_t)created->workspace_bytes;
    if (status == STATUS_OK)
        *convolver = created;
    else
        convolver_destroy(created);
    return status;
}

void convolver_destroy(Convolver *convolver) {
    if (!convolver)
        return;
    cudnn_release(convolver->cudnn, &convolver->plan);
    cudnn_release(convolver->cudnn, &convolver->configuration);
    graph_release(convolver->cudnn, &convolver->graph);
    free(convolver);
}

Status convolver_bind(Convolver *convolver, const void *const arrays[ARRAY_COUNT], void *workspace,
                      Error *error) {
    return graph_bind(convolver->cudnn, &convolver->graph, arrays, workspace, error);
}

Status convolver_run(const Convolver *convolver, Error *error) {
    const Cudnn *cudnn = convolver->cudnn;
    cudnnStatus_t result =
        cudnn->cudnnBackendExecute(cudnn->handle, convolver->plan, convolver->graph.addresses);
    return cudnn_check(cudnn, result, "convolving", error);
}
