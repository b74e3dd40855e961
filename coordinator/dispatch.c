#include "coordinator/dispatch.h"

#include "common/base/macros.h"
#include "common/base/signals.h"
#include "common/job/cost.h"
#include "coordinator/loans.h"

#include <stdio.h>
#include <string.h>

static const double TICK_SECONDS = 0.1, QUIET_SECONDS = 30;
static const double SLOWEST_WORK_A_SECOND = 1e9; // of a trainer that is still alive

static int count_trainers(const Dispatcher *dispatcher, TrainerState state) {
    int count = 0;
    for (int i = 0; i < dispatcher->placement->count; i++)
        count += dispatcher->trainers[i].state == state;
    return count;
}

static Status start_trainer(Dispatcher *dispatcher, int number, Error *error) {
    TrainerView *trainer = &dispatcher->trainers[number];
    *trainer = (TrainerView){
        .state = TRAINER_STARTING,
        .heard_at = dispatcher->clock.now,
        .failed_starts = trainer->failed_starts,
        .jobs = trainer->jobs ? trainer->jobs : ARENA_NEW(&dispatcher->arena, Assignment, MAX_PACK_SIZE)};
    TrainerSetup setup = dispatcher->options->setup;
    setup.on_cpu = dispatcher->on_cpu;
    Buffer body = {0};
    setup_encode(&setup, &body);
    message_put(&dispatcher->orders, (Message){ORDER_START, number, .body = buffer_reader(&body)});
    buffer_free(&body);
    return trainer->jobs ? STATUS_OK : NO_MEMORY(error);
}

// No more are started than there are jobs for, and each rank's first trainer is started before any second
// one.
static Status start_trainers(Dispatcher *dispatcher, Error *error) {
    int off = count_trainers(dispatcher, TRAINER_OFF);
    int wanted = MIN(off, dispatcher->queue.count - count_trainers(dispatcher, TRAINER_STARTING) -
                              count_trainers(dispatcher, TRAINER_IDLE));
    for (int turn = 0; wanted > 0; turn++) {
        for (int i = 0; i < dispatcher->placement->count && wanted > 0; i++) {
            if (dispatcher->placement->places[i].turn != turn || dispatcher->trainers[i].state != TRAINER_OFF)
                continue;
            TRY(start_trainer(dispatcher, i, error));
            wanted--;
        }
    }
    return STATUS_OK;
}

// A job's best state can change while it is queued, when a relative moves on; it is then queued again.
static Status assign_units(Dispatcher *dispatcher, TrainerView *trainer, Unit *units, int count,
                           PackJob *jobs, Error *error) {
    const Ledger *ledger = &dispatcher->journal->ledger;
    for (Unit *unit = units; unit < units + count; unit++) {
        const Record *start = backlog_start(dispatcher->manifest, ledger, unit);
        if ((start ? start->state.step : 0) != unit->first_step) {
            backlog_appraise(dispatcher->manifest, ledger, unit);
            TRY(scheduler_add(&dispatcher->queue, *unit, error));
            continue;
        }
        PackJob *job = &jobs[trainer->job_count];
        *job = backlog_pack_job(dispatcher->manifest, ledger, unit);
        trainer->jobs[trainer->job_count++] =
            (Assignment){*unit,
                         {start ? start->id : 0, job->start.file},
                         .was_pending = ledger_find(ledger, job->job.id)->status == JOB_PENDING,
                         .mse = {NAN, NAN, NAN}};
    }
    return STATUS_OK;
}

static Status hand_out_pack(Dispatcher *dispatcher, int number, Taker taker, Error *error) {
    TrainerView *trainer = &dispatcher->trainers[number];
    Unit units[MAX_PACK_SIZE];
    PackJob jobs[MAX_PACK_SIZE];
    while (trainer->job_count == 0)
        TRY(assign_units(dispatcher, trainer, units, scheduler_take(&dispatcher->queue, taker, units), jobs,
                         error));
    JobContext context = manifest_context(dispatcher->manifest, &jobs[0].job);
    JobCost cost = job_cost(&jobs[0].job, context);
    trainer->state = TRAINER_BUSY;
    trainer->heard_at = dispatcher->clock.now;
    trainer->allowance = (cost.step + cost.evaluation + cost.finish) / SLOWEST_WORK_A_SECOND;
    trainer->threads = 1;
    trainer->most_threads = job_most_threads(&jobs[0].job, context);
    trainer->active_first = 0;
    trainer->active_count = trainer->job_count;
    Buffer body = {0};
    pack_order_encode(&(PackOrder){*context.dataset, *context.architecture, trainer->jobs[0].unit.pause_epoch,
                                   trainer->job_count, jobs},
                      &body);
    message_put(&dispatcher->orders, (Message){ORDER_PACK, number, .body = buffer_reader(&body)});
    buffer_free(&body);
    return STATUS_OK;
}

// Only once no GPU is left, since a core would keep its job long after the GPUs had finished theirs.
static void fall_back_on_cpu(Dispatcher *dispatcher) {
    const Placement *placement = dispatcher->placement;
    if (dispatcher->on_cpu || !placement->cpu_will_do || placement->places[0].kind != DEVICE_CUDA ||
        count_trainers(dispatcher, TRAINER_RETIRED) < placement->count)
        return;
    dispatcher->on_cpu = true;
    display_clear(&dispatcher->display);
    tell_user("warning: no GPU can be used, so each trainer takes a core instead; --device cpu would use all "
              "cores");
    for (int i = 0; i < placement->count; i++)
        dispatcher->trainers[i] = (TrainerView){TRAINER_OFF, .jobs = dispatcher->trainers[i].jobs};
}

static Status hand_out_packs(Dispatcher *dispatcher, Error *error) {
    fall_back_on_cpu(dispatcher);
    TRY(start_trainers(dispatcher, error));
    int trainers = dispatcher->placement->count - count_trainers(dispatcher, TRAINER_RETIRED),
        waiting = trainers - count_trainers(dispatcher, TRAINER_BUSY);
    if (trainers == 0)
        return FAIL(error, "no trainer could be started; `ufmsweep doctor` tests each device");
    for (int i = 0; i < dispatcher->placement->count; i++) {
        while (dispatcher->trainers[i].state == TRAINER_IDLE && dispatcher->queue.count > 0) {
            int taker = loans_choose_taker(dispatcher, i);
            if (taker < 0)
                return STATUS_OK;
            const TrainerView *trainer = &dispatcher->trainers[taker];
            TRY(hand_out_pack(dispatcher, taker,
                              (Taker){trainer->multiprocessors, trainer->memory, trainers, waiting--},
                              error));
        }
    }
    return STATUS_OK;
}

static void kill_trainer(Dispatcher *dispatcher, int number) {
    dispatcher->trainers[number].state = TRAINER_KILLED;
    message_put(&dispatcher->orders, (Message){ORDER_KILL, .trainer = number});
}

// A trainer that outlasts the kill is stuck in the kernel. It is given up, and its jobs go to the others.
static Status end_silent_trainers(Dispatcher *dispatcher, Error *error) {
    for (int i = 0; i < dispatcher->placement->count; i++) {
        TrainerView *trainer = &dispatcher->trainers[i];
        double silence = dispatcher->clock.now - trainer->heard_at,
               limit = dispatcher->options->silence_limit + trainer->allowance;
        if (trainer->state == TRAINER_KILLED && silence > 3 * limit) {
            TRY(dispatcher_react(dispatcher, (Message){NEWS_DIED, i, .text = ""}, error));
            trainer->state = TRAINER_RETIRED;
        } else if ((trainer->state == TRAINER_BUSY || trainer->state == TRAINER_STARTING) &&
                   silence > limit) {
            snprintf(trainer->last_words.text, sizeof trainer->last_words.text, "hung: it was silent for %s",
                     format_duration(limit).text);
            kill_trainer(dispatcher, i);
        }
    }
    return STATUS_OK;
}

static double work_to_hand_out(const Dispatcher *dispatcher) {
    return dispatcher->queue.work + dispatcher->work_ahead;
}

static void count_as_training(Dispatcher *dispatcher, const Assignment *assignment) {
    Progress *progress = &dispatcher->progress;
    const Unit *unit = &assignment->unit;
    progress->training++;
    if (progress->live_count == MAX_LIVE_JOBS)
        return;
    LiveJob *job = &progress->live[progress->live_count++];
    *job = (LiveJob){unit->row, dispatcher->manifest->jobs[unit->row].id, .step = unit->first_step};
    memcpy(job->mse, assignment->mse, sizeof job->mse);
}

static double expected_work(const Dispatcher *dispatcher, const Unit *unit) {
    if (!unit->may_end_early)
        return unit->work;
    double share_done = (double)unit->first_step / (double)MAX(unit->last_step, 1);
    return unit->work * endings_share_of_rest(&dispatcher->endings, share_done);
}

static void foresee_end(Dispatcher *dispatcher) {
    const Scheduler *queue = &dispatcher->queue;
    double saved = queue->work_that_may_end_early * (1 - endings_share_of_rest(&dispatcher->endings, 0));
    double left = work_to_hand_out(dispatcher) - saved;
    double longest = queue->count ? expected_work(dispatcher, &queue->heap[0]) : 0;
    bool any_may_end_early = queue->work_that_may_end_early > 0;
    for (int number = 0; number < dispatcher->placement->count; number++) {
        const TrainerView *trainer = &dispatcher->trainers[number];
        double in_hand = 0;
        for (int i = 0; i < trainer->job_count; i++) {
            const Assignment *job = &trainer->jobs[i];
            in_hand += job->settled ? 0 : expected_work(dispatcher, &job->unit);
            any_may_end_early |= job->unit.may_end_early;
        }
        left += in_hand;
        longest = fmax(longest, in_hand);
    }
    const Pace *pace = &dispatcher->pace;
    Progress *progress = &dispatcher->progress;
    progress->seconds_left =
        pace->work > 0 ? fmax(left / progress->trainers, longest) * pace->busy_seconds / pace->work : NAN;
    progress->may_end_sooner = any_may_end_early && dispatcher->endings.count == 0;
}

static void measure_progress(Dispatcher *dispatcher, double total_work, double seconds) {
    Progress *progress = &dispatcher->progress;
    double left = work_to_hand_out(dispatcher);
    progress->training = progress->live_count = 0;
    progress->busy_trainers = count_trainers(dispatcher, TRAINER_BUSY);
    progress->trainers = dispatcher->placement->count - count_trainers(dispatcher, TRAINER_RETIRED);
    for (const TrainerView *trainer = dispatcher->trainers;
         trainer < dispatcher->trainers + dispatcher->placement->count; trainer++) {
        for (int i = 0; i < trainer->job_count; i++) {
            bool active = i >= trainer->active_first && i < trainer->active_first + trainer->active_count;
            left += trainer->jobs[i].settled ? 0 : trainer->jobs[i].unit.work;
            if (active && !trainer->jobs[i].settled)
                count_as_training(dispatcher, &trainer->jobs[i]);
        }
    }
    const Pace *pace = &dispatcher->pace;
    pace_advance(&dispatcher->pace, seconds, progress->busy_trainers);
    progress->fraction = fmax(1 - left / total_work, 0);
    progress->steps_per_second = pace->work > 0 ? pace->steps / pace->seconds : NAN;
    foresee_end(dispatcher);
}

static Status digest_news(Dispatcher *dispatcher, Reader inbox, Error *error) {
    Reader in = inbox;
    for (Message news; message_take(&in, &news);)
        dispatcher_record(dispatcher, news);
    Status status = journal_commit(dispatcher->journal, error);
    if (status != STATUS_OK)
        dispatcher_fail(dispatcher, status, error);
    in = inbox;
    for (Message news; message_take(&in, &news);)
        TRY(dispatcher_react(dispatcher, news, error));
    if (dispatcher->journal->broken)
        return STATUS_OK;
    TRY(journal_commit(dispatcher->journal, error));
    return dispatcher_follow_halving(dispatcher, error);
}

static bool has_work_in_hand(const Dispatcher *dispatcher) {
    return count_trainers(dispatcher, TRAINER_BUSY) + count_trainers(dispatcher, TRAINER_KILLED) > 0;
}

static Status heed_stop_causes(Dispatcher *dispatcher, Error *error) {
    if (stop_signal_received())
        TRY(dispatcher_react(dispatcher, (Message){NEWS_SIGNAL, .amount = stop_signal_received()}, error));
    if (clock_now() >= dispatcher->options->stop_at)
        dispatcher_stop(dispatcher, "the time limit is near");
    if (!dispatcher->stopping && clock_now() >= dispatcher->options->give_up_at) {
        dispatcher->out_of_budget = true;
        dispatcher_stop(dispatcher, NULL);
    }
    for (int i = 0; dispatcher->stopping && i < dispatcher->placement->count; i++)
        if (dispatcher->trainers[i].state == TRAINER_BUSY && dispatcher->trainers[i].in_long_pass)
            kill_trainer(dispatcher, i);
    return STATUS_OK;
}

static Status work_through_queue(Dispatcher *dispatcher, Lease *lease, Link link, Buffer *inbox,
                                 Error *error) {
    double total_work = work_to_hand_out(dispatcher), measured_at = waking_clock_tick(&dispatcher->clock);
    while (has_work_in_hand(dispatcher) || (dispatcher->queue.count > 0 && !dispatcher->stopping)) {
        TRY(heed_stop_causes(dispatcher, error));
        if (clock_now() >= dispatcher->options->abandon_at)
            break;
        if (!dispatcher->stopping)
            TRY(hand_out_packs(dispatcher, error));
        TRY(end_silent_trainers(dispatcher, error));
        buffer_truncate(inbox, 0);
        TRY(link.exchange(link.self, &dispatcher->orders, TICK_SECONDS, inbox, error));
        double now = waking_clock_tick(&dispatcher->clock);
        TRY(lease_beat(lease, &dispatcher->progress, error));
        TRY(digest_news(dispatcher, buffer_reader(inbox), error));
        if (now - measured_at >= TICK_SECONDS) {
            measure_progress(dispatcher, total_work, now - measured_at);
            if (!dispatcher->options->is_quiet ||
                clock_now() - dispatcher->display.started_at > QUIET_SECONDS)
                display_update(&dispatcher->display, &dispatcher->progress);
            loans_review(dispatcher);
            measured_at = now;
        }
    }
    return STATUS_OK;
}

// Under halving, the jobs that are done were allowed other steps than those that wait.
static void recall_endings(Dispatcher *dispatcher) {
    const Manifest *manifest = dispatcher->manifest;
    for (int row = 0; row < manifest->job_count && !manifest->halving; row++) {
        Job job = manifest_job(manifest, row);
        const Record *record = ledger_find(&dispatcher->journal->ledger, job.id);
        if (record->status == JOB_DONE && job.settings.of[KEY_STOP] != STOP_NEVER)
            endings_note(&dispatcher->endings, outcome_steps(record->outcome),
                         job_steps(&job, manifest_context(manifest, &job).dataset));
    }
}

static Status assemble(Dispatcher *dispatcher, Error *error) {
    const TrainerSetup *setup = &dispatcher->options->setup;
    Tally tally = ledger_tally(&dispatcher->journal->ledger, dispatcher->manifest);
    dispatcher->progress = (Progress){.jobs = tally.jobs,
                                      .trainers = dispatcher->placement->count,
                                      .steps_per_second = NAN,
                                      .seconds_left = NAN};
    for (JobStatus status = 0; status < JOB_STATUS_COUNT; status++)
        dispatcher->progress.by_status[status] = tally.by_status[status];
    recall_endings(dispatcher);
    dispatcher->varying_keys = manifest_varying_keys(dispatcher->manifest);
    dispatcher->trainers = ARENA_NEW(&dispatcher->arena, TrainerView, dispatcher->placement->count);
    dispatcher->loads = ARENA_NEW(&dispatcher->arena, TrainerLoad, dispatcher->placement->count);
    if (!dispatcher->trainers || !dispatcher->loads)
        return NO_MEMORY(error);
    TRY(halving_open(dispatcher->manifest, &dispatcher->journal->ledger, &dispatcher->halving, error));
    dispatcher->work_ahead = halving_work_ahead(&dispatcher->halving);
    TRY(backlog_queue(&dispatcher->halving, setup->save_models ? setup->folder : NULL, &dispatcher->queue,
                      error));
    for (int i = 0; i < dispatcher->queue.count; i++)
        halving_claim(&dispatcher->halving, dispatcher->queue.heap[i].row);
    return STATUS_OK;
}

Status dispatch(const Manifest *manifest, HeldFolder *held, const Placement *placement, Link link,
                const DispatchOptions *options, DispatchResult *result, Error *error) {
    Dispatcher dispatcher = {manifest, &held->journal, placement, options, .display = display_start()};
    Buffer inbox = {0};
    Status status = assemble(&dispatcher, error);
    if (status == STATUS_OK)
        status = work_through_queue(&dispatcher, &held->lease, link, &inbox, error);
    display_clear(&dispatcher.display);
    *result = (DispatchResult){dispatcher.trained, dispatcher.queue.count > 0, dispatcher.out_of_budget};
    for (int i = 0; dispatcher.trainers && i < placement->count; i++)
        result->stopped_early |= dispatcher.trainers[i].job_count > 0;
    if (dispatcher.trouble != STATUS_OK) {
        status = dispatcher.trouble;
        *error = dispatcher.trouble_text;
    }
    buffer_free(&inbox);
    buffer_free(&dispatcher.orders);
    scheduler_free(&dispatcher.queue);
    halving_close(&dispatcher.halving);
    arena_free(&dispatcher.arena);
    return status;
}
