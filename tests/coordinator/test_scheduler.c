#include "common/base/macros.h"
#include "coordinator/plan/lending.h"
#include "coordinator/plan/scheduler.h"
#include "tests/unit.h"

enum { CORE = 0, GPU = 128 }; // their multiprocessors

static void add(Scheduler *queue, int count, uint64_t key, double work, int pack_limit) {
    Error error;
    for (int i = 0; i < count; i++) {
        Unit unit = {queue->count,
                     1,
                     key,
                     .work = work,
                     .step_work = 1e6f,
                     .memory = 1e6f,
                     .pack_limit = (int16_t)pack_limit};
        assert_int_equal(scheduler_add(queue, unit, &error), STATUS_OK);
    }
}

TEST(long_jobs_start_first_and_each_job_goes_out_once) {
    Scheduler queue = {0};
    for (int i = 0; i < 40; i++)
        add(&queue, 25, (uint64_t)i, 1e6 * (1 + i * 17 % 40), MAX_PACK_SIZE);
    int times_taken[1000] = {0};
    double previous = 1e99;
    Unit pack[MAX_PACK_SIZE];
    for (int count; (count = scheduler_take(&queue, (Taker){CORE, 0, 4, 1}, pack));) {
        assert_true(pack[0].work <= previous);
        previous = pack[0].work;
        for (int i = 0; i < count; i++) {
            assert_int_equal(pack[i].pack_key, pack[0].pack_key);
            times_taken[pack[i].row]++;
        }
    }
    for (int row = 0; row < 1000; row++)
        assert_int_equal(times_taken[row], 1);
    scheduler_free(&queue);
}

TEST(packs_are_cut_so_that_every_trainer_has_one) {
    for (int kind = CORE; kind <= GPU; kind += GPU) {
        Scheduler queue = {0};
        add(&queue, 11, 1, 1e6, MAX_PACK_SIZE);
        Unit pack[MAX_PACK_SIZE];
        for (int waiting = 8; waiting > 0; waiting--)
            assert_in_range(scheduler_take(&queue, (Taker){kind, 80e9, 8, waiting}, pack), 1, 2);
        scheduler_free(&queue);
    }
}

TEST(a_gpu_takes_what_fits_and_a_core_one_long_job) {
    Scheduler queue = {0};
    add(&queue, 1000, 1, 1e12, MAX_PACK_SIZE);
    Unit pack[MAX_PACK_SIZE];
    assert_int_equal(scheduler_take(&queue, (Taker){GPU, 80e9, 1, 1}, pack), MAX_PACK_SIZE);
    assert_in_range(scheduler_take(&queue, (Taker){GPU, 50e6, 1, 1}, pack), 25, 49);
    assert_int_equal(scheduler_take(&queue, (Taker){GPU, 10, 1, 1}, pack), 1);
    assert_int_equal(scheduler_take(&queue, (Taker){CORE, 0, 1, 1}, pack), 1);
    scheduler_free(&queue);
}

TEST(a_gpu_takes_whole_waves_while_more_jobs_wait) {
    Scheduler queue = {0};
    add(&queue, 400, 1, 1e12, MAX_PACK_SIZE);
    Unit pack[MAX_PACK_SIZE];
    assert_int_equal(scheduler_take(&queue, (Taker){108, 80e9, 1, 1}, pack), 216);
    assert_int_equal(scheduler_take(&queue, (Taker){108, 80e9, 1, 1}, pack), 184);
    scheduler_free(&queue);
}

TEST(a_gpu_gathers_a_key_from_among_others_and_leaves_those_in_order) {
    Scheduler queue = {0};
    for (int i = 0; i < 90; i++)
        add(&queue, 1, (uint64_t)(i % 3), 1e12 + i, MAX_PACK_SIZE);
    Unit pack[MAX_PACK_SIZE];
    assert_int_equal(scheduler_take(&queue, (Taker){GPU, 80e9, 1, 1}, pack), 30);
    for (int i = 0; i < 30; i++)
        assert_int_equal(pack[i].pack_key, 2);
    for (int row = 89; row >= 0; row--) {
        if (row % 3 == 2)
            continue;
        assert_int_equal(scheduler_take(&queue, (Taker){CORE, 0, 1, 1}, pack), 1);
        assert_int_equal(pack[0].row, row);
    }
    assert_true(queue.count == 0 && queue.work == 0);
    scheduler_free(&queue);
}

TEST(suspects_of_a_crash_are_packed_apart) {
    Scheduler queue = {0};
    add(&queue, 20, 1, 1e12, MAX_PACK_SIZE);
    add(&queue, 6, 1, 1e12, 3);
    Unit pack[MAX_PACK_SIZE];
    int expected[] = {3, 3, 20, 0};
    for (int i = 0; i < 4; i++)
        assert_int_equal(scheduler_take(&queue, (Taker){GPU, 80e9, 1, 1}, pack), expected[i]);
    scheduler_free(&queue);
}

TEST(idle_cores_go_to_the_longest_wide_jobs_of_their_own_rank) {
    TrainerLoad loads[12] = {{0, 8, LOAD_BUSY, .work = 100, .most_threads = 1},
                             {0, 8, LOAD_BUSY, .work = 30, .most_threads = 8},
                             {0, 8, LOAD_BUSY, .work = 10, .most_threads = 8},
                             [8] = {1, 4, LOAD_BUSY, .work = 1, .most_threads = 2}};
    for (int i = 9; i < COUNT_OF(loads); i++)
        loads[i] = (TrainerLoad){1, 4, .state = LOAD_READY};
    lend_cores(loads, COUNT_OF(loads));
    static const int expected[] = {1, 4, 2, 1, 1, 1, 1, 1, 2, 1, 1, 1};
    for (int i = 0; i < COUNT_OF(loads); i++)
        assert_int_equal(loads[i].threads, expected[i]);
}

TEST(more_trainers_than_cores_are_no_idle_cores) {
    TrainerLoad loads[4] = {{0, 2, LOAD_BUSY, .work = 1, .most_threads = 8},
                            {0, 2, LOAD_BUSY, .work = 1, .most_threads = 8}};
    lend_cores(loads, COUNT_OF(loads));
    assert_int_equal(loads[0].threads + loads[1].threads, 2);
}

TEST(a_wide_job_waits_for_the_rank_with_the_least_work) {
    TrainerLoad loads[] = {{0, 2, LOAD_BUSY, .work = 1},
                           {0, 2, .state = LOAD_READY},
                           {1, 2, .state = LOAD_STARTING},
                           {1, 2, .state = LOAD_UNUSED}};
    assert_int_equal(least_loaded_trainer(loads, COUNT_OF(loads)), 2);
    loads[3].state = LOAD_READY;
    assert_int_equal(least_loaded_trainer(loads, COUNT_OF(loads)), 3);
    loads[2] = (TrainerLoad){1, 2, LOAD_BUSY, .work = 2};
    assert_int_equal(least_loaded_trainer(loads, COUNT_OF(loads)), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(long_jobs_start_first_and_each_job_goes_out_once),
        cmocka_unit_test(packs_are_cut_so_that_every_trainer_has_one),
        cmocka_unit_test(a_gpu_takes_what_fits_and_a_core_one_long_job),
        cmocka_unit_test(a_gpu_takes_whole_waves_while_more_jobs_wait),
        cmocka_unit_test(a_gpu_gathers_a_key_from_among_others_and_leaves_those_in_order),
        cmocka_unit_test(suspects_of_a_crash_are_packed_apart),
        cmocka_unit_test(idle_cores_go_to_the_longest_wide_jobs_of_their_own_rank),
        cmocka_unit_test(more_trainers_than_cores_are_no_idle_cores),
        cmocka_unit_test(a_wide_job_waits_for_the_rank_with_the_least_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
