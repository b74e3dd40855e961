// Saved training states: as a frame, and as its payload whatever the checksum says.
#include "common/folder/frame.h"
#include "common/folder/states.h"
#include "tests/fuzz/fuzz.h"

enum { PARAMETERS = 17 }; // of the cases' network

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Reader file = {(const char *)data, size, false}, in = file, payload;
    Error error;
    if (frame_take(&in, FRAME_STATE, &payload, &error) == STATUS_OK)
        REQUIRE(payload.size + FRAME_HEADER_SIZE <= size);
    if (!read_bytes(&file, FRAME_HEADER_SIZE))
        return 0;
    in = file;
    float weights[PARAMETERS], velocity[PARAMETERS];
    TrainingState state = {.lineage = read_u64(&in),
                           .parameter_count = PARAMETERS,
                           .weights = weights,
                           .slot_count = 1,
                           .slots = velocity};
    state.step = (int64_t)read_count(&in, INT64_MAX);
    if (state_decode(file, &state, &error) == STATUS_OK)
        REQUIRE(state.curve.count <= MAX_CURVE_POINTS && size > sizeof weights + sizeof velocity);
    return 0;
}
