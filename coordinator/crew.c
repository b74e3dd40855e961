// What follows from each report of a trainer.
#include "coordinator/crew.h"

#include "common/base/macros.h"
#include "common/job/hash.h"

#include <stdio.h>
#include <string.h>

enum { CRASHES_TO_FAIL = 3, STARTS_TO_RETIRE = 3, DIVERGENCES_TOLD = 10 };

#define TELL(crew, ...) (display_clear(&(crew)->display), tell_user(__VA_ARGS__))

void crew_stop(Crew *crew, const char *reason) {
    if (crew->stopping)
        return;
    crew->stopping = true;
    if (reason)
        TELL(crew, "stopping: %s", reason);
    for (int i = 0; i < crew->roster->count; i++)
        if (crew->workers[i].state == WORKER_BUSY)
            message_put(&crew->orders, (Message){ORDER_STOP, .worker = i});
}

void crew_fail(Crew *crew, Status status, const Error *error) {
    if (crew->trouble == STATUS_OK) {
        crew->trouble = status;
        crew->trouble_text = *error;
    }
    crew_stop(crew, NULL);
}

static Assignment *assignment_of(Crew *crew, Message report) {
    Worker *worker = &crew->workers[report.worker];
    return report.job < worker->job_count ? &worker->jobs[report.job] : NULL;
}

static const Job *job_of(const Crew *crew, const Assignment *assignment) {
    return &crew->manifest->jobs[assignment->unit.row];
}

void crew_record(Crew *crew, Message report) {
    const Assignment *assignment = assignment_of(crew, report);
    Event event;
    if (report.kind == REPORT_EVENT && event_decode(report.body, &event))
        journal_add(crew->journal, &event);
    if (report.kind != REPORT_STATE_LOST || !assignment)
        return;
    const Record *owner = ledger_find(&crew->journal->ledger, assignment->start.owner);
    if (owner->state.file == assignment->start.file) // unless it was only superseded meanwhile
        journal_mark(crew->journal, EVENT_STATE_GONE, owner);
    TELL(crew, "warning: job %s starts from further back, as its saved state cannot be read: %s",
         format_hash(job_of(crew, assignment)->id).text, report.text);
}

static void count_work(Crew *crew, Unit *unit, int64_t step, double work) {
    work = fmin(work, unit->work);
    crew->pace.work += work;
    crew->pace.steps += (double)MAX(step - unit->first_step, 0);
    unit->work -= work;
    unit->first_step = MAX(step, unit->first_step);
}

static void tell_of_outcome(Crew *crew, const Job *job, JobStatus status, const char *message) {
    if (status == JOB_DONE || (status == JOB_DIVERGED && crew->divergences_told++ >= DIVERGENCES_TOLD))
        return;
    unsigned keys = crew->varying_keys | 1u << KEY_DATASET;
    TELL(crew, "job %s (%s) %s: %s%s", format_hash(job->id).text,
         manifest_describe_job(crew->manifest, job, keys).text, job_status_name(status), message,
         status == JOB_DIVERGED && crew->divergences_told == DIVERGENCES_TOLD
             ? " (further ones are only counted)"
             : "");
}

static void settle(Crew *crew, Assignment *assignment, JobStatus status, const Outcome *outcome) {
    Unit *unit = &assignment->unit;
    if (status == JOB_DONE)
        count_work(crew, unit, outcome->steps, unit->work);
    assignment->settled = true;
    crew->trained += unit->row_count;
    if (assignment->was_pending) {
        crew->progress.by_status[JOB_PENDING] -= unit->row_count;
        crew->progress.by_status[status] += unit->row_count;
    }
    tell_of_outcome(crew, job_of(crew, assignment), status, outcome->message);
}

static void react_to_event(Crew *crew, Message report) {
    Assignment *assignment = assignment_of(crew, report);
    Event event;
    if (!assignment || !event_decode(report.body, &event) || event.kind != EVENT_FINISHED ||
        crew->journal->broken)
        return;
    Outcome outcome;
    outcome_decode(event.outcome, &outcome);
    settle(crew, assignment, event.status, &outcome);
}

static void react_to_progress(Crew *crew, Worker *worker, int64_t step) {
    for (int i = worker->active_first; i < worker->active_first + worker->active_count; i++) {
        Unit *unit = &worker->jobs[i].unit;
        if (!worker->jobs[i].settled && step > unit->first_step)
            count_work(crew, unit, step, (double)(step - unit->first_step) * unit->step_work);
    }
}

static Status take_back_jobs(Crew *crew, Worker *worker, Error *error) {
    for (Assignment *assignment = worker->jobs; assignment < worker->jobs + worker->job_count; assignment++) {
        if (assignment->settled)
            continue;
        backlog_appraise(crew->manifest, &crew->journal->ledger, &assignment->unit);
        TRY(scheduler_add(&crew->queue, assignment->unit, error));
    }
    worker->job_count = worker->active_first = worker->active_count = 0;
    return STATUS_OK;
}

static void set_aside(Crew *crew, const Worker *worker, Assignment *assignment, const char *how) {
    const Job *job = job_of(crew, assignment);
    Error reason;
    error_write(&reason, "its trainer was lost %d times; the last one %s", CRASHES_TO_FAIL, how);
    Outcome outcome;
    outcome_clear(&outcome);
    outcome.steps = ledger_find(&crew->journal->ledger, job->id)->state.step;
    outcome.device = worker->device.text;
    outcome.message = reason.text;
    Buffer encoded = {0};
    outcome_encode(&outcome, &encoded);
    journal_add(crew->journal, &(Event){EVENT_FINISHED, job->id, job->lineage, NUMERICS_REVISION, JOB_FAILED,
                                        .outcome = buffer_reader(&encoded)});
    buffer_free(&encoded);
    settle(crew, assignment, JOB_FAILED, &outcome);
}

// Only a job that was training alone is blamed. A pack is halved, until its culprit is.
static void blame_active_jobs(Crew *crew, Worker *worker, const char *how) {
    for (int i = worker->active_first; i < worker->active_first + worker->active_count; i++) {
        Assignment *assignment = &worker->jobs[i];
        assignment->unit.pack_limit = (int16_t)((worker->active_count + 1) / 2);
        if (!assignment->settled && worker->active_count == 1 &&
            ++assignment->unit.crashes == CRASHES_TO_FAIL)
            set_aside(crew, worker, assignment, how);
    }
}

static Status react_to_death(Crew *crew, int number, const char *exit, Error *error) {
    Worker *worker = &crew->workers[number];
    const Seat *seat = &crew->roster->seats[number];
    const char *how = worker->last_words.text[0] ? worker->last_words.text : exit;
    bool retire = worker->unfit || (!worker->was_ready && ++worker->failed_starts == STARTS_TO_RETIRE);
    if (!crew->stopping) {
        TELL(crew, "a trainer of rank %d on %s %s; %s", seat->rank, seat->host, how,
             retire ? "giving it up" : "starting another");
        if (!worker->unfit)
            blame_active_jobs(crew, worker, how);
    }
    worker->state = retire ? WORKER_RETIRED : WORKER_OFF;
    return take_back_jobs(crew, worker, error);
}

static void react_to_lost_rank(Crew *crew, Message report) {
    for (int i = 0; i < crew->roster->count; i++)
        if (crew->roster->seats[i].rank == crew->roster->seats[report.worker].rank)
            crew->workers[i].state = WORKER_RETIRED;
    TELL(crew, "%s", report.text);
    crew_stop(crew, "the run cannot go on without that rank");
}

static void react_to_ready(Worker *worker, Message report) {
    if (worker->state == WORKER_STARTING)
        worker->state = WORKER_IDLE;
    worker->was_ready = true;
    worker->failed_starts = 0;
    worker->memory = (double)report.amount;
    worker->multiprocessors = report.job_count;
    snprintf(worker->device.text, sizeof worker->device.text, "%s", report.text);
}

Status crew_react(Crew *crew, Message report, Error *error) {
    Worker *worker = &crew->workers[report.worker];
    Error text;
    if (report.kind < REPORT_SIGNAL)
        worker->heard_at = crew->clock.now;
    switch (report.kind) {
    case REPORT_READY:
        react_to_ready(worker, report);
        break;
    case REPORT_NOTICE:
        TELL(crew, "warning: rank %d: %s", crew->roster->seats[report.worker].rank, report.text);
        break;
    case REPORT_BEGIN:
        worker->in_long_pass = false;
        worker->active_first = report.job;
        worker->active_count = MIN(report.job_count, worker->job_count - report.job);
        break;
    case REPORT_PROGRESS:
        worker->in_long_pass &= report.amount == worker->pass_step;
        react_to_progress(crew, worker, report.amount);
        break;
    case REPORT_LONG_PASS:
        worker->in_long_pass = true;
        worker->pass_step = report.amount;
        break;
    case REPORT_EVENT:
        react_to_event(crew, report);
        break;
    case REPORT_MODEL_SAVED:
        worker->jobs[report.job].settled = true;
        break;
    case REPORT_IDLE:
        worker->state = worker->state == WORKER_BUSY ? WORKER_IDLE : worker->state;
        return take_back_jobs(crew, worker, error);
    case REPORT_LAST_WORDS:
    case REPORT_UNFIT:
        worker->unfit = report.kind == REPORT_UNFIT;
        snprintf(worker->last_words.text, sizeof worker->last_words.text, "failed: %s", report.text);
        break;
    case REPORT_TROUBLE:
        error_write(&text, "%s", report.text);
        crew_fail(crew, report.amount == STATUS_BAD_INPUT ? STATUS_BAD_INPUT : STATUS_FAILURE, &text);
        break;
    case REPORT_DIED:
        return react_to_death(crew, report.worker, report.text, error);
    case REPORT_SIGNAL:
        error_write(&text, "got signal %d (%s)", (int)report.amount, strsignal((int)report.amount));
        crew_stop(crew, text.text);
        break;
    case REPORT_RANK_LOST:
        react_to_lost_rank(crew, report);
        break;
    default:
        break;
    }
    return STATUS_OK;
}
