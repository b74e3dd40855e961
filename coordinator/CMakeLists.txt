add_library(ufm_coordinator STATIC
    advice.c backlog.c books.c crew.c dispatch.c fit.c grid.c images.c journal.c lease.c ledger.c plan.c progress.c publish.c ranks.c
    requests.c run.c sbatch.c scheduler.c script.c slurm.c summary.c table.c)
target_link_libraries(ufm_coordinator
    PUBLIC ufm_message ufm_model ufm_results ufm_sweep
    PRIVATE ufm_data ufm_version)
target_sources(ufm_coordinator PRIVATE fuller.c models.c)
add_subdirectory(report)
