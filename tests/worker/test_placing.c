#include "tests/unit.h"
#include "worker/placing.h"

#include <string.h>

enum { MOST = 8 };

// Each rank's GPUs are letters, as it sees them and as it should be granted them.
static void expect_shares(int ranks, const char *const *seen, const char *const *expected) {
    uint64_t ids[MOST][MOST];
    bool granted[MOST][MOST] = {0};
    Claim claims[MOST];
    for (int rank = 0; rank < ranks; rank++) {
        claims[rank] = (Claim){ids[rank], (int)strlen(seen[rank]), granted[rank]};
        for (int i = 0; i < claims[rank].count; i++)
            ids[rank][i] = (uint64_t)seen[rank][i];
    }
    Error error;
    assert_int_equal(share_claims(claims, ranks, &error), STATUS_OK);
    for (int rank = 0; rank < ranks; rank++)
        for (int i = 0; i < claims[rank].count; i++)
            assert_int_equal(granted[rank][i], strchr(expected[rank], seen[rank][i]) != NULL);
}

#define RANKS(...) ((const char *[]){__VA_ARGS__})

TEST(ranks_that_see_every_gpu_take_one_each) {
    expect_shares(5, RANKS("", "abcd", "abcd", "dcba", "abcd"), RANKS("", "a", "b", "c", "d"));
}

TEST(ranks_that_see_one_gpu_each_keep_it) {
    expect_shares(4, RANKS("c", "a", "d", "b"), RANKS("c", "a", "d", "b"));
}

TEST(eight_ranks_share_four_evenly) {
    expect_shares(8, RANKS("abcd", "abcd", "abcd", "abcd", "abcd", "abcd", "abcd", "abcd"),
                  RANKS("a", "b", "c", "d", "a", "b", "c", "d"));
}

TEST(few_ranks_use_every_gpu) {
    expect_shares(2, RANKS("abcde", "abcde"), RANKS("ace", "bd"));
}

TEST(a_rank_with_no_other_choice_gets_its_gpu) {
    expect_shares(2, RANKS("ab", "a"), RANKS("b", "a"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_that_see_every_gpu_take_one_each),
        cmocka_unit_test(ranks_that_see_one_gpu_each_keep_it),
        cmocka_unit_test(eight_ranks_share_four_evenly),
        cmocka_unit_test(few_ranks_use_every_gpu),
        cmocka_unit_test(a_rank_with_no_other_choice_gets_its_gpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
