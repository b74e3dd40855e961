#include "coordinator/crew.h"

#include "common/base/macros.h"
#include "common/job/cost.h"
#include "common/message/signals.h"

#include <stdio.h>

static const double TICK_SECONDS = 0.1;
static const double SLOWEST_WORK_A_SECOND = 1e9; // of a trainer that is still alive

static int count_workers(const Crew *crew, WorkerState state) {
    int count = 0;
    for (int i = 0; i < crew->roster->count; i++)
        count += crew->workers[i].state == state;
    return count;
}

static Status start_worker(Crew *crew, int number, Error *error) {
    Worker *worker = &crew->workers[number];
    *worker =
        (Worker){.state = WORKER_STARTING,
                 .heard_at = crew->clock.now,
                 .failed_starts = worker->failed_starts,
                 .jobs = worker->jobs ? worker->jobs : ARENA_NEW(&crew->arena, Assignment, MAX_PACK_SIZE)};
    TrainerSetup setup = crew->options->setup;
    setup.on_cpu = crew->on_cpu;
    Buffer body = {0};
    setup_encode(&setup, &body);
    message_put(&crew->orders, (Message){ORDER_START, number, .body = buffer_reader(&body)});
    buffer_free(&body);
    return worker->jobs ? STATUS_OK : NO_MEMORY(error);
}

// No more are started than there are jobs for, and each rank's first seat is filled before any second one.
static Status start_workers(Crew *crew, Error *error) {
    int off = count_workers(crew, WORKER_OFF);
    int wanted =
        MIN(off, crew->queue.count - count_workers(crew, WORKER_STARTING) - count_workers(crew, WORKER_IDLE));
    for (int turn = 0; wanted > 0; turn++) {
        for (int i = 0; i < crew->roster->count && wanted > 0; i++) {
            if (crew->roster->seats[i].turn != turn || crew->workers[i].state != WORKER_OFF)
                continue;
            TRY(start_worker(crew, i, error));
            wanted--;
        }
    }
    return STATUS_OK;
}

// A job's best state can change while it is queued, when a relative moves on; it is then queued again.
static Status assign_units(Crew *crew, Worker *worker, Unit *units, int count, TaskJob *jobs, Error *error) {
    const Ledger *ledger = &crew->journal->ledger;
    for (Unit *unit = units; unit < units + count; unit++) {
        const Record *start = backlog_start(crew->manifest, ledger, unit->row);
        if ((start ? start->state.step : 0) != unit->first_step) {
            backlog_appraise(crew->manifest, ledger, unit);
            TRY(scheduler_add(&crew->queue, *unit, error));
            continue;
        }
        TaskJob *job = &jobs[worker->job_count];
        *job = backlog_task_job(crew->manifest, ledger, unit->row);
        worker->jobs[worker->job_count++] =
            (Assignment){*unit,
                         {start ? start->id : 0, job->start.file},
                         .was_pending = ledger_find(ledger, job->job.id)->status == JOB_PENDING};
    }
    return STATUS_OK;
}

static Status hand_out_pack(Crew *crew, int number, Taker taker, Error *error) {
    Worker *worker = &crew->workers[number];
    Unit units[MAX_PACK_SIZE];
    TaskJob jobs[MAX_PACK_SIZE];
    while (worker->job_count == 0)
        TRY(assign_units(crew, worker, units, scheduler_take(&crew->queue, taker, units), jobs, error));
    JobContext context = manifest_context(crew->manifest, &jobs[0].job);
    JobCost cost = job_cost(&jobs[0].job, context);
    worker->state = WORKER_BUSY;
    worker->heard_at = crew->clock.now;
    worker->allowance = (cost.step + cost.evaluation + cost.finish) / SLOWEST_WORK_A_SECOND;
    worker->active_first = 0;
    worker->active_count = worker->job_count;
    Buffer body = {0};
    task_encode(&(Task){*context.dataset, *context.architecture, worker->job_count, jobs}, &body);
    message_put(&crew->orders, (Message){ORDER_TASK, number, .body = buffer_reader(&body)});
    buffer_free(&body);
    return STATUS_OK;
}

// Only once no GPU is left, since a core would keep its job long after the GPUs had finished theirs.
static void fall_back_on_cpu(Crew *crew) {
    const Roster *roster = crew->roster;
    if (crew->on_cpu || !roster->cpu_will_do || roster->seats[0].kind != DEVICE_CUDA ||
        count_workers(crew, WORKER_RETIRED) < roster->count)
        return;
    crew->on_cpu = true;
    display_clear(&crew->display);
    tell_user("warning: no GPU can be used, so each trainer takes a core instead; --device cpu would use all "
              "cores");
    for (int i = 0; i < roster->count; i++)
        crew->workers[i] = (Worker){WORKER_OFF, .jobs = crew->workers[i].jobs};
}

static Status hand_out_packs(Crew *crew, Error *error) {
    fall_back_on_cpu(crew);
    TRY(start_workers(crew, error));
    int workers = crew->roster->count - count_workers(crew, WORKER_RETIRED),
        waiting = workers - count_workers(crew, WORKER_BUSY);
    if (workers == 0)
        return FAIL(error, "no trainer could be started; `ufmsweep doctor` tests each device");
    for (int i = 0; i < crew->roster->count && crew->queue.count > 0; i++) {
        const Worker *worker = &crew->workers[i];
        if (worker->state == WORKER_IDLE)
            TRY(hand_out_pack(crew, i, (Taker){worker->multiprocessors, worker->memory, workers, waiting--},
                              error));
    }
    return STATUS_OK;
}

static void kill_worker(Crew *crew, int number) {
    crew->workers[number].state = WORKER_KILLED;
    message_put(&crew->orders, (Message){ORDER_KILL, .worker = number});
}

// A trainer that outlasts the kill is stuck in the kernel. It is given up, and its jobs go to the others.
static Status end_silent_workers(Crew *crew, Error *error) {
    for (int i = 0; i < crew->roster->count; i++) {
        Worker *worker = &crew->workers[i];
        double silence = crew->clock.now - worker->heard_at,
               limit = crew->options->silence_limit + worker->allowance;
        if (worker->state == WORKER_KILLED && silence > 3 * limit) {
            TRY(crew_react(crew, (Message){REPORT_DIED, i, .text = ""}, error));
            worker->state = WORKER_RETIRED;
        } else if ((worker->state == WORKER_BUSY || worker->state == WORKER_STARTING) && silence > limit) {
            snprintf(worker->last_words.text, sizeof worker->last_words.text, "hung: it was silent for %s",
                     format_duration(limit).text);
            kill_worker(crew, i);
        }
    }
    return STATUS_OK;
}

static void measure_progress(Crew *crew, double total_work, double seconds) {
    Progress *progress = &crew->progress;
    double left = crew->queue.work, longest = crew->queue.count ? crew->queue.heap[0].work : 0;
    progress->training = 0;
    progress->busy_workers = count_workers(crew, WORKER_BUSY);
    progress->workers = crew->roster->count - count_workers(crew, WORKER_RETIRED);
    for (const Worker *worker = crew->workers; worker < crew->workers + crew->roster->count; worker++) {
        double in_hand = 0;
        for (int i = 0; i < worker->job_count; i++) {
            bool active = i >= worker->active_first && i < worker->active_first + worker->active_count;
            in_hand += worker->jobs[i].settled ? 0 : worker->jobs[i].unit.work;
            progress->training += active && !worker->jobs[i].settled;
        }
        left += in_hand;
        longest = fmax(longest, in_hand);
    }
    const Pace *pace = &crew->pace;
    pace_advance(&crew->pace, seconds, progress->busy_workers);
    progress->fraction = fmax(1 - left / total_work, 0);
    progress->steps_per_second = pace->work > 0 ? pace->steps / pace->seconds : NAN;
    progress->seconds_left =
        pace->work > 0 ? fmax(left / progress->workers, longest) * pace->busy_seconds / pace->work : NAN;
}

static Status digest_reports(Crew *crew, Reader reports, Error *error) {
    Reader in = reports;
    for (Message report; message_take(&in, &report);)
        crew_record(crew, report);
    Status status = journal_commit(crew->journal, error);
    if (status != STATUS_OK)
        crew_fail(crew, status, error);
    in = reports;
    for (Message report; message_take(&in, &report);)
        TRY(crew_react(crew, report, error));
    return crew->journal->broken ? STATUS_OK : journal_commit(crew->journal, error);
}

static bool has_work_in_hand(const Crew *crew) {
    return count_workers(crew, WORKER_BUSY) + count_workers(crew, WORKER_KILLED) > 0;
}

static Status heed_stop_causes(Crew *crew, Error *error) {
    if (stop_signal_received())
        TRY(crew_react(crew, (Message){REPORT_SIGNAL, .amount = stop_signal_received()}, error));
    if (clock_now() >= crew->options->stop_at)
        crew_stop(crew, "the time limit is near");
    for (int i = 0; crew->stopping && i < crew->roster->count; i++)
        if (crew->workers[i].state == WORKER_BUSY && crew->workers[i].in_long_pass)
            kill_worker(crew, i);
    return STATUS_OK;
}

static Status work_through_queue(Crew *crew, Lease *lease, Link link, Buffer *reports, Error *error) {
    double total_work = crew->queue.work, measured_at = waking_clock_tick(&crew->clock);
    while (has_work_in_hand(crew) || (crew->queue.count > 0 && !crew->stopping)) {
        TRY(heed_stop_causes(crew, error));
        if (clock_now() >= crew->options->abandon_at)
            break;
        if (!crew->stopping)
            TRY(hand_out_packs(crew, error));
        TRY(end_silent_workers(crew, error));
        buffer_truncate(reports, 0);
        TRY(link.exchange(link.self, &crew->orders, TICK_SECONDS, reports, error));
        double now = waking_clock_tick(&crew->clock);
        TRY(lease_beat(lease, &crew->progress, error));
        TRY(digest_reports(crew, buffer_reader(reports), error));
        if (now - measured_at >= TICK_SECONDS) {
            measure_progress(crew, total_work, now - measured_at);
            display_update(&crew->display, &crew->progress);
            measured_at = now;
        }
    }
    return STATUS_OK;
}

static Status assemble(Crew *crew, Error *error) {
    const TrainerSetup *setup = &crew->options->setup;
    Tally tally = ledger_tally(&crew->journal->ledger, crew->manifest);
    crew->progress = (Progress){
        .jobs = tally.jobs, .workers = crew->roster->count, .steps_per_second = NAN, .seconds_left = NAN};
    for (JobStatus status = 0; status < JOB_STATUS_COUNT; status++)
        crew->progress.by_status[status] = tally.by_status[status];
    crew->varying_keys = manifest_varying_keys(crew->manifest);
    crew->workers = ARENA_NEW(&crew->arena, Worker, crew->roster->count);
    if (!crew->workers)
        return NO_MEMORY(error);
    return backlog_queue(crew->manifest, &crew->journal->ledger, setup->save_models ? setup->folder : NULL,
                         &crew->queue, error);
}

Status dispatch(const Manifest *manifest, Books *books, const Roster *roster, Link link,
                const DispatchOptions *options, DispatchResult *result, Error *error) {
    Crew crew = {manifest, &books->journal, roster, options, .display = display_start()};
    Buffer reports = {0};
    Status status = assemble(&crew, error);
    if (status == STATUS_OK)
        status = work_through_queue(&crew, &books->lease, link, &reports, error);
    display_clear(&crew.display);
    *result = (DispatchResult){crew.trained, crew.queue.count > 0};
    for (int i = 0; crew.workers && i < roster->count; i++)
        result->stopped_early |= crew.workers[i].job_count > 0;
    if (crew.trouble != STATUS_OK) {
        status = crew.trouble;
        *error = crew.trouble_text;
    }
    buffer_free(&reports);
    buffer_free(&crew.orders);
    scheduler_free(&crew.queue);
    arena_free(&crew.arena);
    return status;
}
