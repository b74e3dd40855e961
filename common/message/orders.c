#include "common/message/orders.h"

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

void pack_order_encode(const PackOrder *pack_order, Buffer *out) {
    dataset_info_encode(&pack_order->dataset, out);
    architecture_encode(&pack_order->architecture, out);
    buffer_put_count(out, (uint64_t)pack_order->pause_epoch);
    buffer_put_count(out, (uint64_t)pack_order->job_count);
    Settings previous = settings_defaults();
    for (int i = 0; i < pack_order->job_count; i++) {
        const PackJob *job = &pack_order->jobs[i];
        settings_encode(&job->job.settings, &previous, out);
        previous = job->job.settings;
        buffer_put_count(out, (uint64_t)job->job.target + 1);
        if (previous.of[KEY_INIT] != NO_INIT)
            init_info_encode(&job->init, out);
        state_ref_encode(&job->start, out);
        buffer_put_count(out, job->model_only);
    }
}

Status pack_order_decode(Reader in, Arena *arena, PackOrder *pack_order, Error *error) {
    in.bytes = arena_copy(arena, in.bytes, in.size);
    dataset_info_decode(&in, DATASET_INFO_VERSION, arena, &pack_order->dataset);
    architecture_decode(&in, &pack_order->architecture);
    pack_order->pause_epoch = read_int(&in, MAX_EPOCHS);
    pack_order->job_count = read_int(&in, MAX_JOBS);
    pack_order->jobs = ARENA_NEW(arena, PackJob, pack_order->job_count);
    if (!pack_order->jobs)
        return NO_MEMORY(error);
    Settings settings = settings_defaults();
    for (int i = 0; i < pack_order->job_count && !in.failed; i++) {
        PackJob *job = &pack_order->jobs[i];
        settings_decode(&in, &settings);
        job->job.settings = settings;
        job->job.target = read_int(&in, pack_order->dataset.schema.target_names.count) - 1;
        if (settings.of[KEY_INIT] != NO_INIT)
            init_info_decode(&in, &job->init);
        job->start = state_ref_decode(&in);
        job->model_only = read_int(&in, 1);
        if (!in.failed)
            job_identify(&job->job, pack_job_context(pack_order, job));
    }
    return in.failed || pack_order->job_count == 0 ? FAIL(error, "an order was not understood") : STATUS_OK;
}
