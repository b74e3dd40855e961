#include "common/folder/frame.h"
#include "common/folder/lease.h"
#include "tests/scratch.h"
#include "tests/unit.h"

static void cut_last_bytes(const char *path, size_t count) {
    Buffer file = {0};
    Error error;
    assert_int_equal(file_read(path, SIZE_MAX, &file, &error), STATUS_OK);
    buffer_truncate(&file, file.size - count);
    frame_end(&file, 0, FRAME_LEASE);
    Reader content = buffer_reader(&file);
    assert_int_equal(file_replace(path, &content, 1, &error), STATUS_OK);
    buffer_free(&file);
}

TEST(a_lease_that_does_not_name_its_folder_holds) {
    Lease first, second;
    Error error;
    assert_int_equal(lease_take("out", NULL, &first, &error), STATUS_OK);
    cut_last_bytes("out/lease/1/holder",
                   strlen(first.holder.folder.text) + 2); // with its length and its zero
    Holder holder;
    assert_true(lease_find_holder("out", NULL, &holder));
    assert_int_equal(holder.process, getpid());
    assert_string_equal(holder.folder.text, "");
    assert_int_equal(lease_take("out", NULL, &second, &error), STATUS_BAD_INPUT);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_lease_that_does_not_name_its_folder_holds)};
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
