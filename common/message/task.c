#include "common/message/task.h"

#include "common/job/architecture.h"

void setup_encode(const TrainerSetup *setup, Buffer *out) {
    buffer_put_text(out, setup->folder);
    buffer_put_double(out, setup->checkpoint_every);
    buffer_put_count(out, setup->save_models);
    buffer_put_count(out, setup->keep_state);
    buffer_put_count(out, (uint64_t)setup->threads);
    buffer_put_count(out, setup->on_cpu);
}

Status setup_decode(Reader in, Arena *arena, TrainerSetup *setup, Error *error) {
    in.bytes = arena_copy(arena, in.bytes, in.size);
    setup->folder = read_text(&in);
    setup->checkpoint_every = read_double(&in);
    setup->save_models = read_int(&in, 1);
    setup->keep_state = read_int(&in, 1);
    setup->threads = read_int(&in, MAX_THREADS);
    setup->on_cpu = read_int(&in, 1);
    return in.failed ? FAIL(error, "the coordinator's first order was not understood") : STATUS_OK;
}

void task_encode(const Task *task, Buffer *out) {
    dataset_info_encode(&task->dataset, out);
    architecture_encode(&task->architecture, out);
    buffer_put_count(out, (uint64_t)task->job_count);
    Settings previous = settings_defaults();
    for (int i = 0; i < task->job_count; i++) {
        const TaskJob *job = &task->jobs[i];
        settings_encode(&job->job.settings, &previous, out);
        previous = job->job.settings;
        buffer_put_count(out, (uint64_t)job->job.target + 1);
        if (previous.of[KEY_INIT] != NO_INIT)
            init_info_encode(&job->init, out);
        state_ref_encode(&job->start, out);
        buffer_put_count(out, job->model_only);
    }
}

Status task_decode(Reader in, Arena *arena, Task *task, Error *error) {
    in.bytes = arena_copy(arena, in.bytes, in.size);
    dataset_info_decode(&in, arena, &task->dataset);
    architecture_decode(&in, &task->architecture);
    task->job_count = read_int(&in, MAX_JOBS);
    task->jobs = ARENA_NEW(arena, TaskJob, task->job_count);
    if (!task->jobs)
        return NO_MEMORY(error);
    Settings settings = settings_defaults();
    for (int i = 0; i < task->job_count && !in.failed; i++) {
        TaskJob *job = &task->jobs[i];
        settings_decode(&in, &settings);
        job->job.settings = settings;
        job->job.target = read_int(&in, task->dataset.target_names.count) - 1;
        if (settings.of[KEY_INIT] != NO_INIT)
            init_info_decode(&in, &job->init);
        job->start = state_ref_decode(&in);
        job->model_only = read_int(&in, 1);
        if (!in.failed)
            job_identify(&job->job, task_context(task, job));
    }
    return in.failed || task->job_count == 0 ? FAIL(error, "a task was not understood") : STATUS_OK;
}
