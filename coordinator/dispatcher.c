// What follows from each piece of a trainer's news.
#include "coordinator/dispatcher.h"

#include "common/base/macros.h"
#include "common/job/hash.h"

#include <stdio.h>
#include <string.h>

enum { CRASHES_TO_FAIL = 3, STARTS_TO_RETIRE = 3, DIVERGENCES_TOLD = 10 };

#define TELL(dispatcher, ...) (display_clear(&(dispatcher)->display), tell_user(__VA_ARGS__))

void dispatcher_stop(Dispatcher *dispatcher, const char *reason) {
    if (dispatcher->stopping)
        return;
    dispatcher->stopping = true;
    if (reason)
        TELL(dispatcher, "stopping: %s", reason);
    for (int i = 0; i < dispatcher->placement->count; i++)
        if (dispatcher->trainers[i].state == TRAINER_BUSY)
            message_put(&dispatcher->orders, (Message){ORDER_STOP, .trainer = i});
}

void dispatcher_fail(Dispatcher *dispatcher, Status status, const Error *error) {
    if (dispatcher->trouble == STATUS_OK) {
        dispatcher->trouble = status;
        dispatcher->trouble_text = *error;
    }
    dispatcher_stop(dispatcher, NULL);
}

static Assignment *assignment_of(Dispatcher *dispatcher, Message news) {
    TrainerView *trainer = &dispatcher->trainers[news.trainer];
    return news.job < trainer->job_count ? &trainer->jobs[news.job] : NULL;
}

static Job job_of(const Dispatcher *dispatcher, const Assignment *assignment) {
    return manifest_job(dispatcher->manifest, assignment->unit.row);
}

void dispatcher_record(Dispatcher *dispatcher, Message news) {
    const Assignment *assignment = assignment_of(dispatcher, news);
    Event event;
    if (news.kind == NEWS_EVENT && event_decode(news.body, &event))
        journal_add(dispatcher->journal, &event);
    if (news.kind != NEWS_STATE_LOST || !assignment)
        return;
    const Record *owner = ledger_find(&dispatcher->journal->ledger, assignment->start.owner);
    if (owner->state.file == assignment->start.file) // unless it was only superseded meanwhile
        journal_mark(dispatcher->journal, EVENT_STATE_GONE, owner);
    TELL(dispatcher, "warning: job %s starts from further back, as its saved state cannot be read: %s",
         format_hash(job_of(dispatcher, assignment).id).text, news.text);
}

static void count_work(Dispatcher *dispatcher, Unit *unit, int64_t step, double work) {
    work = fmin(work, unit->work);
    dispatcher->pace.work += work;
    dispatcher->pace.steps += (double)MAX(step - unit->first_step, 0);
    unit->work -= work;
    unit->first_step = MAX(step, unit->first_step);
}

static void tell_of_outcome(Dispatcher *dispatcher, const Job *job, JobStatus status, const char *message) {
    if (status == JOB_DONE || (status == JOB_DIVERGED && dispatcher->divergences_told++ >= DIVERGENCES_TOLD))
        return;
    KeySet keys = dispatcher->varying_keys | KEY_BIT(KEY_DATASET);
    TELL(dispatcher, "job %s (%s) %s: %s%s", format_hash(job->id).text,
         manifest_describe_job(dispatcher->manifest, job, keys).text, job_status_name(status), message,
         status == JOB_DIVERGED && dispatcher->divergences_told == DIVERGENCES_TOLD
             ? " (further ones are only counted)"
             : "");
}

static void settle(Dispatcher *dispatcher, Assignment *assignment, JobStatus status, const Outcome *outcome) {
    Unit *unit = &assignment->unit;
    if (status == JOB_DONE || status == JOB_PENDING) {
        double unspent =
            outcome->stopped_by == STOP_NEVER
                ? 0
                : fmax(unit->work - (double)(outcome->steps - unit->first_step) * unit->step_work, 0);
        count_work(dispatcher, unit, outcome->steps, unit->work - unspent);
        if (unit->may_end_early)
            endings_note(&dispatcher->endings, outcome->steps, unit->last_step);
    }
    assignment->settled = true;
    halving_note(&dispatcher->halving, unit->row);
    if (status == JOB_PENDING)
        return;
    dispatcher->trained += unit->row_count;
    if (assignment->was_pending) {
        dispatcher->progress.by_status[JOB_PENDING] -= unit->row_count;
        dispatcher->progress.by_status[status] += unit->row_count;
    }
    Job job = job_of(dispatcher, assignment);
    tell_of_outcome(dispatcher, &job, status, outcome->message);
}

static void react_to_event(Dispatcher *dispatcher, Message news) {
    Assignment *assignment = assignment_of(dispatcher, news);
    Event event;
    if (!assignment || !event_decode(news.body, &event) || event.kind != EVENT_FINISHED ||
        dispatcher->journal->broken)
        return;
    Outcome outcome;
    outcome_decode(event.outcome, &outcome);
    settle(dispatcher, assignment, event.status, &outcome);
}

static void react_to_progress(Dispatcher *dispatcher, TrainerView *trainer, Message news) {
    int64_t step = news.amount;
    for (int i = trainer->active_first; i < trainer->active_first + trainer->active_count; i++) {
        Unit *unit = &trainer->jobs[i].unit;
        read_into(&news.body, trainer->jobs[i].mse, sizeof trainer->jobs[i].mse);
        if (!trainer->jobs[i].settled && step > unit->first_step)
            count_work(dispatcher, unit, step, (double)(step - unit->first_step) * unit->step_work);
    }
}

static Status take_back_jobs(Dispatcher *dispatcher, TrainerView *trainer, Error *error) {
    for (Assignment *assignment = trainer->jobs; assignment < trainer->jobs + trainer->job_count;
         assignment++) {
        if (assignment->settled)
            continue;
        backlog_appraise(dispatcher->manifest, &dispatcher->journal->ledger, &assignment->unit);
        TRY(scheduler_add(&dispatcher->queue, assignment->unit, error));
    }
    trainer->job_count = trainer->active_first = trainer->active_count = 0;
    return STATUS_OK;
}

static void set_aside(Dispatcher *dispatcher, const TrainerView *trainer, Assignment *assignment,
                      const char *how) {
    Job job = job_of(dispatcher, assignment);
    Error reason;
    error_write(&reason, "its trainer was lost %d times; the last one %s", CRASHES_TO_FAIL, how);
    Outcome outcome;
    outcome_clear(&outcome);
    outcome.steps = ledger_find(&dispatcher->journal->ledger, job.id)->state.step;
    outcome.device = trainer->device.text;
    outcome.message = reason.text;
    Buffer encoded = {0};
    outcome_encode(&outcome, &encoded);
    journal_add(dispatcher->journal, &(Event){EVENT_FINISHED, job.id, job.lineage, NUMERICS_REVISION,
                                              JOB_FAILED, .outcome = buffer_reader(&encoded)});
    buffer_free(&encoded);
    settle(dispatcher, assignment, JOB_FAILED, &outcome);
}

// Only a job that was training alone is blamed. A pack is halved, until its culprit is.
static void blame_active_jobs(Dispatcher *dispatcher, TrainerView *trainer, const char *how) {
    for (int i = trainer->active_first; i < trainer->active_first + trainer->active_count; i++) {
        Assignment *assignment = &trainer->jobs[i];
        assignment->unit.pack_limit = (int16_t)((trainer->active_count + 1) / 2);
        if (!assignment->settled && trainer->active_count == 1 &&
            ++assignment->unit.crashes == CRASHES_TO_FAIL)
            set_aside(dispatcher, trainer, assignment, how);
    }
}

static Status react_to_death(Dispatcher *dispatcher, int number, const char *exit, Error *error) {
    TrainerView *trainer = &dispatcher->trainers[number];
    const TrainerPlace *place = &dispatcher->placement->places[number];
    const char *how = trainer->last_words.text[0] ? trainer->last_words.text : exit;
    bool retire = trainer->unfit || (!trainer->was_ready && ++trainer->failed_starts == STARTS_TO_RETIRE);
    if (!dispatcher->stopping) {
        TELL(dispatcher, "a trainer of rank %d on %s %s; %s", place->rank, place->host, how,
             retire ? "giving it up" : "starting another");
        if (!trainer->unfit)
            blame_active_jobs(dispatcher, trainer, how);
    }
    trainer->state = retire ? TRAINER_RETIRED : TRAINER_OFF;
    return take_back_jobs(dispatcher, trainer, error);
}

static void react_to_lost_rank(Dispatcher *dispatcher, Message news) {
    for (int i = 0; i < dispatcher->placement->count; i++)
        if (dispatcher->placement->places[i].rank == dispatcher->placement->places[news.trainer].rank)
            dispatcher->trainers[i].state = TRAINER_RETIRED;
    TELL(dispatcher, "%s", news.text);
    dispatcher_stop(dispatcher, "the run cannot go on without that rank");
}

static void react_to_ready(TrainerView *trainer, Message news) {
    if (trainer->state == TRAINER_STARTING)
        trainer->state = TRAINER_IDLE;
    trainer->was_ready = true;
    trainer->failed_starts = 0;
    trainer->memory = (double)news.amount;
    trainer->multiprocessors = news.job_count;
    snprintf(trainer->device.text, sizeof trainer->device.text, "%s", news.text);
}

Status dispatcher_react(Dispatcher *dispatcher, Message news, Error *error) {
    TrainerView *trainer = &dispatcher->trainers[news.trainer];
    Error text;
    if (news.kind < NEWS_SIGNAL)
        trainer->heard_at = dispatcher->clock.now;
    switch (news.kind) {
    case NEWS_READY:
        react_to_ready(trainer, news);
        break;
    case NEWS_NOTICE:
        TELL(dispatcher, "warning: rank %d: %s", dispatcher->placement->places[news.trainer].rank, news.text);
        break;
    case NEWS_BEGIN:
        trainer->in_long_pass = false;
        trainer->active_first = news.job;
        trainer->active_count = MIN(news.job_count, trainer->job_count - news.job);
        break;
    case NEWS_PROGRESS:
        trainer->in_long_pass &= news.amount == trainer->pass_step;
        react_to_progress(dispatcher, trainer, news);
        break;
    case NEWS_LONG_PASS:
        trainer->in_long_pass = true;
        trainer->pass_step = news.amount;
        break;
    case NEWS_EVENT:
        react_to_event(dispatcher, news);
        break;
    case NEWS_MODEL_SAVED:
        trainer->jobs[news.job].settled = true;
        break;
    case NEWS_IDLE:
        trainer->state = trainer->state == TRAINER_BUSY ? TRAINER_IDLE : trainer->state;
        return take_back_jobs(dispatcher, trainer, error);
    case NEWS_LAST_WORDS:
    case NEWS_UNFIT:
        trainer->unfit = news.kind == NEWS_UNFIT;
        snprintf(trainer->last_words.text, sizeof trainer->last_words.text, "failed: %s", news.text);
        break;
    case NEWS_TROUBLE:
        error_write(&text, "%s", news.text);
        dispatcher_fail(dispatcher, news.amount == STATUS_BAD_INPUT ? STATUS_BAD_INPUT : STATUS_FAILURE,
                        &text);
        break;
    case NEWS_DIED:
        return react_to_death(dispatcher, news.trainer, news.text, error);
    case NEWS_SIGNAL:
        error_write(&text, "got signal %d (%s)", (int)news.amount, strsignal((int)news.amount));
        dispatcher_stop(dispatcher, text.text);
        break;
    case NEWS_RANK_LOST:
        react_to_lost_rank(dispatcher, news);
        break;
    default:
        break;
    }
    return STATUS_OK;
}

static Status follow_ruling(Dispatcher *dispatcher, int row, Error *error) {
    Job job = manifest_job(dispatcher->manifest, row);
    if (ledger_find(&dispatcher->journal->ledger, job.id)->status != JOB_PENDING)
        return STATUS_OK;
    Ruling ruling = halving_ruling(&dispatcher->halving, row);
    if ((ruling.is_there && !ruling.is_out) || !halving_claim(&dispatcher->halving, row))
        return STATUS_OK;
    if (!ruling.is_there)
        return backlog_add(&dispatcher->halving, ruling, &dispatcher->queue, error);
    halving_record(dispatcher->journal, &job, JOB_PRUNED);
    dispatcher->trained += ruling.row_count;
    dispatcher->progress.by_status[JOB_PENDING] -= ruling.row_count;
    dispatcher->progress.by_status[JOB_PRUNED] += ruling.row_count;
    return STATUS_OK;
}

Status dispatcher_follow_halving(Dispatcher *dispatcher, Error *error) {
    Halving *halving = &dispatcher->halving;
    if (halving->changed.size == 0)
        return STATUS_OK;
    TRY(halving_decide(halving, error));
    for (Reader changed = buffer_reader(&halving->changed); changed.size > 0;) {
        int row;
        read_into(&changed, &row, sizeof row);
        TRY(follow_ruling(dispatcher, row, error));
    }
    buffer_truncate(&halving->changed, 0);
    dispatcher->work_ahead = halving_work_ahead(halving);
    return journal_commit(dispatcher->journal, error);
}
