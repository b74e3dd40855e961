add_library(ufm_coordinator STATIC
    dispatch.c dispatcher.c held_folder.c images.c loans.c progress.c publish.c remote_trainers.c run.c summary.c
    plan/backlog.c plan/check.c plan/draws.c plan/earlier.c plan/estimate.c
    plan/explain.c plan/fit.c plan/grid.c plan/halving.c plan/lending.c plan/plan.c plan/scheduler.c plan/warnings.c
    slurm/queue.c slurm/sbatch.c slurm/script.c)
target_link_libraries(ufm_coordinator PUBLIC ufm_message ufm_model ufm_results ufm_sweep PRIVATE ufm_data)
