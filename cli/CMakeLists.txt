add_executable(ufmsweep blas_threads.c data_options.c launch.c main.c options.c sweep_options.c
    analyze.c best.c doctor.c export.c plan.c predict.c report.c run.c status.c submit.c tune.c tune_table.c
    watch.c watch_view.c)
target_link_libraries(ufmsweep PRIVATE ufm_tune ufm_report ufm_worker ufm_version)
set_target_properties(ufmsweep PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
