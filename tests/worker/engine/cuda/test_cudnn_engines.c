// Has the back end choose and plan an engine for each of ResNet-18's convolutions, among those that the real
// cuDNN suggests. From version 9.8 a description of a card serves for that in place of a device.
#include "tests/worker/engine/check.h"
#include "worker/engine/cuda/cudnn/convolver.h"
#include "worker/engine/cuda/cudnn/library.h"

#include <string.h>

#if CUDNN_VERSION >= 90800

typedef struct {
    const char *name;
    int version, multiprocessors, threads, shared_kib, cache_mib;
} Card;

static const Card cards[] = {
    {"H100", 900, 132, 2048, 227, 50}, {"A100", 800, 108, 2048, 163, 40}, {"L40S", 890, 142, 1536, 99, 96}};

// The back end is given `spied`, whose two functions below lead to `real`.
static Cudnn real, spied;
static cudnnBackendDescriptor_t card_in_use;
static bool last_notes[CUDNN_NUMERICAL_NOTE_TYPE_COUNT]; // the chosen engine is the last to be asked

static cudnnStatus_t name_card(cudnnBackendDescriptor_t descriptor, cudnnBackendAttributeName_t name) {
    return real.cudnnBackendSetAttribute(descriptor, name, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &card_in_use);
}

static cudnnStatus_t set_with_card(cudnnBackendDescriptor_t descriptor, cudnnBackendAttributeName_t name,
                                   cudnnBackendAttributeType_t type, int64_t count, const void *values) {
    if (name == CUDNN_ATTR_EXECUTION_PLAN_HANDLE)
        return name_card(descriptor, CUDNN_ATTR_EXECUTION_PLAN_DEVICEPROP);
    if (name == CUDNN_ATTR_ENGINEHEUR_MODE)
        name_card(descriptor, CUDNN_ATTR_ENGINEHEUR_DEVICEPROP);
    return real.cudnnBackendSetAttribute(descriptor, name, type, count, values);
}

static cudnnStatus_t get_and_keep_notes(cudnnBackendDescriptor_t descriptor, cudnnBackendAttributeName_t name,
                                        cudnnBackendAttributeType_t type, int64_t capacity, int64_t *count,
                                        void *values) {
    cudnnStatus_t result = real.cudnnBackendGetAttribute(descriptor, name, type, capacity, count, values);
    if (name == CUDNN_ATTR_ENGINE_NUMERICAL_NOTE && result == CUDNN_STATUS_SUCCESS) {
        memset(last_notes, 0, sizeof last_notes);
        for (int64_t i = 0; i < *count; i++) {
            cudnnBackendNumericalNote_t note = ((cudnnBackendNumericalNote_t *)values)[i];
            if (note < CUDNN_NUMERICAL_NOTE_TYPE_COUNT)
                last_notes[note] = true;
        }
    }
    return result;
}

static Status use_card(const Card *card, Error *error) {
    char json[1024];
    int length = snprintf(
        json, sizeof json,
        "{\"deviceName\": \"%s\", \"deviceVer\": %d, \"multiProcessorCount\": %d, \"maxThreadsPerSM\": %d,"
        "\"maxSharedMemoryPerBlockOptin\": %d, \"l2CacheSize\": %d, \"totalGlobalMem\": 48000000000,"
        "\"maxSharedMemoryPerBlock\": 49152, \"reservedSharedMemoryPerBlock\": 1024, \"warpSize\": 32,"
        "\"maxRegistersPerSM\": 65536, \"regsPerBlock\": 65536, \"maxCtasPerSM\": 32,"
        "\"maxThreadsPerBlock\": 1024, \"maxBlockSize\": [1024, 1024, 64], \"supportCoopLaunch\": 1,"
        "\"maxGridSize\": [2147483647, 65535, 65535], \"smClockRateKHz\": 1800000, \"isTccDriver\": 0,"
        "\"memClockRateKHz\": 2000000, \"driverVer\": 13000, \"pciDeviceId\": 0, \"cudaDeviceId\": 0,"
        "\"memoryBusWidth\": 5120, \"oversizedSharedMemoryPerBlock\": 0}",
        card->name, card->version, card->multiprocessors, card->threads, card->shared_kib << 10,
        card->cache_mib << 20);
    const Attribute text = {CUDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION, CUDNN_TYPE_CHAR, length + 1, json};
    cudnn_release(&real, &card_in_use);
    return cudnn_describe(&real, CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR, &text, 1, &card_in_use, error);
}

static Convolution convolution_of(ResnetUnit unit, ImageSize size) {
    ImageSize from = image_halved(size, unit.halvings), to = image_halved(from, unit.stride - 1);
    return (Convolution){.from = {from.height, from.width, unit.inputs},
                         .to = {to.height, to.width, unit.outputs},
                         .kernel = unit.kernel,
                         .stride = unit.stride};
}

static Status plan_network(ImageSize size, int rows, Precision precision, Error *error) {
    int passes = 0, on_tensor_cores = 0;
    for (int i = 0; i < RESNET_UNITS; i++)
        for (int result = i == 0 ? ARRAY_WEIGHT : ARRAY_INPUT; result < ARRAY_COUNT; result++, passes++) {
            Convolution convolution = convolution_of(resnet_unit(i), size);
            ConvolutionPass pass = {&convolution, (ConvolutionArray)result, rows, precision};
            Convolver *convolver;
            size_t workspace_bytes;
            TRY(convolver_create(&spied, &pass, &convolver, &workspace_bytes, error));
            convolver_destroy(convolver);
            CHECK(!last_notes[CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC], error);
            on_tensor_cores += last_notes[CUDNN_NUMERICAL_NOTE_TENSOR_CORE];
        }
    REQUIRE(precision == PRECISION_FP32 ? on_tensor_cores == 0 : 2 * on_tensor_cores > passes, error,
            "%d of %d passes use tensor cores", on_tensor_cores, passes);
    return STATUS_OK;
}

// The paper's batch, the benchmark's, the start-up check's, and the smallest.
static Status plan_on_card(const Card *card, Error *error) {
    static const struct {
        ImageSize size;
        int rows;
    } batches[] = {{{224, 224}, 512}, {{88, 200}, 512}, {{25, 37}, 4}, {{33, 39}, 1}, {{1, 1}, 2}};
    TRY(use_card(card, error));
    for (int b = 0; b < COUNT_OF(batches); b++)
        for (int precision = PRECISION_FP32; precision <= PRECISION_BF16; precision++)
            TRY_IN(plan_network(batches[b].size, batches[b].rows, (Precision)precision, error), error,
                   "batch %d in precision %d", b, precision);
    return STATUS_OK;
}

static Status every_pass_gets_a_fit_engine(Error *error) {
    spied = real;
    spied.cudnnBackendSetAttribute = set_with_card;
    spied.cudnnBackendGetAttribute = get_and_keep_notes;
    for (int i = 0; i < COUNT_OF(cards); i++)
        TRY_IN(plan_on_card(&cards[i], error), error, "%s", cards[i].name);
    return STATUS_OK;
}

int main(void) {
    static const Test test = {"every pass gets a fit engine", every_pass_gets_a_fit_engine};
    Error error;
    // Some releases need the driver's library even for this.
    if (cudnn_load(&real, &error) != STATUS_OK || use_card(&cards[0], &error) != STATUS_OK) {
        printf("skip this cuDNN takes no description of a card: %s\n", error.text);
        return EXIT_SKIPPED;
    }
    return run_tests(&test, 1);
}

#else

int main(void) {
    puts("skip cuDNN before 9.8 plans only on a device");
    return EXIT_SKIPPED;
}

#endif
