// An output folder's resolved sweep, whatever its checksum says, and the results table that follows from it.
#include "common/folder/frame.h"
#include "common/results/derive.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Reader in = {(const char *)data, size, false};
    read_bytes(&in, FRAME_HEADER_SIZE);
    Manifest manifest = {0};
    Results results = {0};
    Error error;
    manifest_decode(&in, in.failed ? 1 : frame_version_of(in), &manifest);
    if (!in.failed)
        REQUIRE(results_derive(&manifest, &(Ledger){0}, &results, &error) == STATUS_OK);
    results_free(&results);
    manifest_free(&manifest);
    return 0;
}
