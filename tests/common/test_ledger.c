// Which saved state a job goes on from.
#include "common/folder/ledger.h"
#include "tests/unit.h"

enum { NOBODY, JOB, RELATIVE, OTHER_RELATIVE, TWIN, STRANGER };
enum { LINEAGE = 70, TWIN_LINEAGE, STRANGE_LINEAGE, LAST_STEP = 100 };

static Event event_of(EventKind kind, uint64_t id, JobStatus status) {
    return (Event){.kind = kind,
                   .id = id,
                   .lineage = id == STRANGER ? STRANGE_LINEAGE
                              : id == TWIN   ? TWIN_LINEAGE
                                             : LINEAGE,
                   .revision = NUMERICS_REVISION,
                   .status = status};
}

static Event checkpoint(uint64_t id, int64_t step) {
    Event event = event_of(EVENT_CHECKPOINT, id, JOB_PENDING);
    event.state = (StateRef){.file = id, .step = step};
    return event;
}

static Event done(uint64_t id, int64_t step) {
    Event event = event_of(EVENT_FINISHED, id, JOB_DONE);
    event.state = (StateRef){.file = id, .step = step, .final = true};
    return event;
}

static Event outdated(Event event) {
    event.revision--;
    return event;
}

// The id of the record that JOB starts from after these events.
static uint64_t start_after(const Event *events, size_t count) {
    Ledger ledger = {0};
    Error error;
    for (size_t i = 0; i < count; i++)
        assert_int_equal(ledger_apply(&ledger, &events[i], &error), STATUS_OK);
    Job job = {.id = JOB, .lineage = LINEAGE, .twin_lineage = TWIN_LINEAGE};
    const Record *best = ledger_best_start(&ledger, &job, LAST_STEP);
    uint64_t id = best ? best->id : NOBODY;
    ledger_free(&ledger);
    return id;
}

#define assert_starts_from(id, ...)                                                                          \
    assert_int_equal(start_after((Event[]){__VA_ARGS__}, sizeof((Event[]){__VA_ARGS__}) / sizeof(Event)), id)

TEST(without_a_state_of_its_lineage_a_job_starts_afresh) {
    assert_int_equal(start_after(NULL, 0), NOBODY);
    assert_starts_from(NOBODY, done(STRANGER, 50));
    assert_starts_from(NOBODY, event_of(EVENT_FINISHED, RELATIVE, JOB_DONE));
}

TEST(the_furthest_state_wins_in_any_order) {
    assert_starts_from(RELATIVE, checkpoint(JOB, 10), done(RELATIVE, 50), done(OTHER_RELATIVE, 30));
    assert_starts_from(RELATIVE, done(OTHER_RELATIVE, 30), checkpoint(JOB, 10), checkpoint(RELATIVE, 50));
    assert_starts_from(JOB, checkpoint(JOB, 10), done(RELATIVE, 50), checkpoint(JOB, 60));
}

TEST(a_twin_that_stopped_early_counts_as_a_relative) {
    assert_starts_from(TWIN, done(TWIN, 50), checkpoint(JOB, 10));
    assert_starts_from(RELATIVE, done(TWIN, 50), done(RELATIVE, 60));
}

TEST(a_state_past_the_last_step_is_passed_over) {
    assert_starts_from(RELATIVE, checkpoint(RELATIVE, LAST_STEP));
    assert_starts_from(NOBODY, checkpoint(RELATIVE, LAST_STEP + 1));
    assert_starts_from(RELATIVE, done(RELATIVE, 30), done(OTHER_RELATIVE, LAST_STEP + 1));
}

TEST(its_own_state_wins_a_tie) {
    assert_starts_from(JOB, checkpoint(JOB, 50), done(RELATIVE, 50));
    assert_starts_from(JOB, done(RELATIVE, 50), checkpoint(JOB, 50));
    assert_starts_from(RELATIVE, done(RELATIVE, 51), checkpoint(JOB, 49));
}

TEST(older_numerics_are_not_trained_on) {
    assert_starts_from(NOBODY, outdated(checkpoint(JOB, 50)));
    assert_starts_from(JOB, checkpoint(JOB, 10), outdated(done(RELATIVE, 50)));
}

TEST(a_done_job_keeps_the_weights_that_were_measured) {
    assert_starts_from(JOB, outdated(done(JOB, LAST_STEP)), checkpoint(RELATIVE, LAST_STEP));
    assert_starts_from(RELATIVE, event_of(EVENT_FINISHED, JOB, JOB_DONE), done(RELATIVE, 50));
}

TEST(a_state_that_is_gone_gives_way_to_the_next) {
    assert_starts_from(OTHER_RELATIVE, done(OTHER_RELATIVE, 30), done(RELATIVE, 50),
                       event_of(EVENT_STATE_GONE, RELATIVE, JOB_PENDING));
    assert_starts_from(NOBODY, done(JOB, LAST_STEP), event_of(EVENT_STATE_GONE, JOB, JOB_PENDING));
}

TEST(a_failure_keeps_the_checkpoint_and_divergence_drops_it) {
    assert_starts_from(JOB, checkpoint(JOB, 50), event_of(EVENT_FINISHED, JOB, JOB_FAILED),
                       event_of(EVENT_RETRY, JOB, JOB_PENDING));
    assert_starts_from(NOBODY, checkpoint(RELATIVE, 50), event_of(EVENT_FINISHED, RELATIVE, JOB_DIVERGED));
}

TEST(a_rerun_uses_only_what_it_has_saved_since) {
    Event rerun = event_of(EVENT_RERUN, JOB, JOB_PENDING);
    assert_starts_from(NOBODY, done(RELATIVE, 50), done(JOB, LAST_STEP), rerun);
    assert_starts_from(JOB, done(RELATIVE, 50), done(JOB, LAST_STEP), rerun, checkpoint(JOB, 10));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(without_a_state_of_its_lineage_a_job_starts_afresh),
        cmocka_unit_test(the_furthest_state_wins_in_any_order),
        cmocka_unit_test(a_twin_that_stopped_early_counts_as_a_relative),
        cmocka_unit_test(a_state_past_the_last_step_is_passed_over),
        cmocka_unit_test(its_own_state_wins_a_tie),
        cmocka_unit_test(older_numerics_are_not_trained_on),
        cmocka_unit_test(a_done_job_keeps_the_weights_that_were_measured),
        cmocka_unit_test(a_state_that_is_gone_gives_way_to_the_next),
        cmocka_unit_test(a_failure_keeps_the_checkpoint_and_divergence_drops_it),
        cmocka_unit_test(a_rerun_uses_only_what_it_has_saved_since)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
