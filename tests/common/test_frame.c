#include "common/folder/frame.h"
#include "common/job/hash.h"
#include "tests/unit.h"

#include <string.h>

static Buffer make_frame(void) {
    Buffer out = {0};
    size_t start = frame_begin(&out);
    buffer_put_text(&out, "payload");
    frame_end(&out, start, FRAME_EVENT);
    return out;
}

static Status take(Reader in, FrameKind kind) {
    Reader payload;
    Error error;
    return frame_take(&in, kind, &payload, &error);
}

TEST(every_flipped_bit_and_every_cut_is_damage) {
    Buffer frame = make_frame();
    assert_int_equal(take(buffer_reader(&frame), FRAME_EVENT), STATUS_OK);
    assert_int_equal(take(buffer_reader(&frame), FRAME_STATE), STATUS_FAILURE);
    unsigned char *bytes = (unsigned char *)frame.bytes;
    for (size_t bit = 0; bit < 8 * frame.size; bit++) {
        bytes[bit / 8] ^= (unsigned char)(1 << bit % 8);
        assert_int_equal(take(buffer_reader(&frame), FRAME_EVENT), STATUS_FAILURE);
        bytes[bit / 8] ^= (unsigned char)(1 << bit % 8);
        assert_int_equal(take((Reader){frame.bytes, bit / 8, false}, FRAME_EVENT), STATUS_FAILURE);
    }
    buffer_free(&frame);
}

TEST(a_newer_version_is_refused_and_not_taken_for_damage) {
    enum { VERSION_AT = 4, CHECKSUM_AT = 16 };
    Buffer frame = make_frame();
    frame.bytes[VERSION_AT]++;
    uint64_t checksum = hash_bytes(hash_bytes(0, frame.bytes, CHECKSUM_AT), frame.bytes + FRAME_HEADER_SIZE,
                                   frame.size - FRAME_HEADER_SIZE);
    memcpy(frame.bytes + CHECKSUM_AT, &checksum, sizeof checksum);
    assert_int_equal(take(buffer_reader(&frame), FRAME_EVENT), STATUS_BAD_INPUT);
    buffer_free(&frame);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_flipped_bit_and_every_cut_is_damage),
        cmocka_unit_test(a_newer_version_is_refused_and_not_taken_for_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
