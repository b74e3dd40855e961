add_executable(ufmsweep doctor.c estimate.c export.c json.c main.c options.c plan.c report.c run.c status.c submit.c sweep_options.c)
target_sources(ufmsweep PRIVATE
    analyze.c analyze_advice.c analyze_covariance.c analyze_json.c analyze_text.c data_options.c predict.c)
target_sources(ufmsweep PRIVATE blas_threads.c)
target_link_libraries(ufmsweep PRIVATE ufm_coordinator ufm_report ufm_model ufm_worker ufm_version dependency::jansson)
set_target_properties(ufmsweep PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
