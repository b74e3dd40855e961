#include "common/base/files.h"
#include "tests/scratch.h"
#include "tests/unit.h"
#include "worker/quota.h"

#include <math.h>
#include <unistd.h>

static void put(const char *path, const char *text) {
    Error error;
    assert_int_equal(folder_make(path_parent(path).text, &error), STATUS_OK);
    assert_int_equal(file_replace(path, &(Reader){text, strlen(text), false}, 1, &error), STATUS_OK);
}

static void expect_quota(const char *membership, double cores, double memory) {
    put("./membership", membership);
    Quota quota = quota_read("membership", ".");
    assert_true(quota.cores == cores);
    assert_true(quota.memory == memory);
}

TEST(the_tightest_limit_among_the_ancestors_holds) {
    put("job/cpu.max", "250000 100000\n");
    put("job/memory.max", "8000\n");
    put("job/step/cpu.max", "max 100000\n");
    put("job/step/memory.max", "4000\n");
    put("job/step/task/memory.max", "max\n");
    expect_quota("0::/job/step/task\n", 2.5, 4000);
    expect_quota("0::/other\n", INFINITY, INFINITY);
}

TEST(version_1_in_a_container_shows_only_its_own_group) {
    put("cpu,cpuacct/cpu.cfs_quota_us", "150000\n");
    put("cpu,cpuacct/cpu.cfs_period_us", "50000\n");
    assert_int_equal(symlink("cpu,cpuacct", "cpu"), 0);
    put("memory/memory.limit_in_bytes", "9000\n");
    expect_quota("5:memory:/docker/a:b\n4:cpu,cpuacct:/docker/a:b\n1:name=systemd:/\n", 3, 9000);
    expect_quota("4:cpuacct,cpu:/docker/a\n", 3, INFINITY); // as older kernels have it
}

TEST(version_1_has_numbers_for_no_limit) {
    put("cpu/cpu.cfs_quota_us", "-1\n");
    put("cpu/cpu.cfs_period_us", "100000\n");
    put("memory/memory.limit_in_bytes", "9223372036854771712\n");
    expect_quota("2:memory:/\n1:cpu:/\n", INFINITY, INFINITY);
    expect_quota("", INFINITY, INFINITY);
}

#define IN_SCRATCH(test) cmocka_unit_test_setup_teardown(test, scratch_enter, scratch_leave)

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(the_tightest_limit_among_the_ancestors_holds),
        IN_SCRATCH(version_1_in_a_container_shows_only_its_own_group),
        IN_SCRATCH(version_1_has_numbers_for_no_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
