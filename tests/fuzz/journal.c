// Journal segments. A fuzzer cannot guess checksums, so the input is also replayed with its frames sealed
// anew.
#include "common/folder/journal.h"
#include "common/folder/frame.h"
#include "tests/fuzz/fuzz.h"

static void replay(Reader segment) {
    Ledger ledger = {0};
    Error error;
    int damaged = 0;
    journal_replay(segment, &ledger, &damaged, &error);
    for (int i = 0; i < ledger.count; i++) {
        const Record *record = &ledger.records[i];
        Outcome outcome;
        outcome_decode(record->outcome, &outcome);
        REQUIRE(ledger_find(&ledger, record->id) == record && outcome.curve.count <= MAX_CURVE_POINTS);
        REQUIRE(!record->state.file || ledger_uses_file(&ledger, record->state.file));
        ledger_best_start(&ledger, &(Job){.id = record->id, .lineage = record->lineage}, INT64_MAX - 1);
    }
    ledger_free(&ledger);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Reader in = {(const char *)data, size, false};
    replay(in);
    Buffer sealed = {0};
    while (read_bytes(&in, 8)) {
        size_t length = read_u64(&in), start = frame_begin(&sealed);
        read_u64(&in);
        length = length < in.size ? length : in.size;
        buffer_put(&sealed, read_bytes(&in, in.failed ? 0 : length), in.failed ? 0 : length);
        frame_end(&sealed, start, FRAME_EVENT);
    }
    replay(buffer_reader(&sealed));
    buffer_free(&sealed);
    return 0;
}
